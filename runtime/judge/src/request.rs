//! One call or message, with the facts that its host has gathered for it.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use skillguard_format::bundle::Rule;
use skillguard_format::condition::Path;
use skillguard_observe::windows::as_judged;

use crate::call::Call;
use crate::json::{Object, parse_object, to_raw};
use crate::lease::Lease;
use crate::policy::PreparedPolicy;

/// What a host asks about one call or message.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The skill whose memory it uses.
    pub skill: &'a str,
    pub policy: &'a PreparedPolicy<'a>,
    /// The message, as its sender wrote it or as [`Call::envelope`] makes it.
    pub envelope: &'a RawValue,
    /// The call that the envelope was made from. Its folder goes to `state.host.cwd`.
    pub call: Option<&'a Call>,
    pub state: State<'a>,
    /// What the host knows for `state.host`, such as the session.
    pub host: &'a Object,
    /// The operator's lease for this sender and action. It takes the place of any `state.lease`.
    pub lease: Option<&'a Lease>,
    pub holes: &'a HoleAnswers,
    pub approved: Approved<'a>,
    /// The memory counts this request already, so its phase and limits are not tested again.
    pub is_charged: bool,
    /// A result will tell whether it has succeeded. If none will, a move `on success` is not made.
    pub is_reported: bool,
}

/// The facts that a policy reads at `state`.
#[derive(Clone, Copy)]
pub enum State<'a> {
    /// What the sources said, or what a test has set up.
    Read(&'a Object),
    /// Why the sources could not be read. This denies.
    Unreadable(&'a str),
}

/// What a model has said to a policy's holes.
#[derive(Clone, Debug, Default)]
pub enum HoleAnswers {
    #[default]
    NotAsked,
    /// An object with an answer under each hole's name.
    Given(Value),
    /// Why there are none.
    Failed(String),
}

/// Which `confirm` failures a person has said yes to.
#[derive(Clone, Copy)]
pub enum Approved<'a> {
    Nothing,
    /// The ids of the failures that the person was shown. If there is another, the yes is void.
    Failures(&'a [String]),
    Everything,
}

impl Approved<'_> {
    pub(crate) fn covers(self, id: &str) -> bool {
        match self {
            Approved::Nothing => false,
            Approved::Failures(shown) => shown.iter().any(|shown| shown == id),
            Approved::Everything => true,
        }
    }
}

/// A request in the form that the evaluator reads.
#[derive(Serialize)]
struct EvaluatorInput<'a> {
    envelope: &'a RawValue,
    state: &'a Object,
    now: f64,
    memory: Option<&'a RawValue>,
    holes: Option<&'a Value>,
}

impl<'a> Request<'a> {
    /// The rule that answers it, if the policy has one.
    pub fn rule(&self) -> Option<&'a Rule> {
        if self.call.is_some_and(Call::is_unbound) {
            return None;
        }
        self.policy.rule_for(self.envelope)
    }

    /// The state as the policy sees it: with the host's facts and the operator's lease.
    pub fn full_state(&self) -> Object {
        let mut state = match self.state {
            State::Read(state) => state.clone(),
            State::Unreadable(_) => Object::new(),
        };
        if let Some(host) = self.host_facts(&state) {
            state.insert("host".to_owned(), to_raw(&host));
        }
        if let Some(lease) = self.lease {
            state.insert("lease".to_owned(), lease.as_state());
        }
        state
    }

    /// The value of `state.host`, or `None` to leave it as it is. No source has a say in that of a
    /// call. For a message, the facts only fill in what the state lacks.
    fn host_facts(&self, state: &Object) -> Option<Object> {
        if let Some(call) = self.call {
            let cwd = call.cwd.as_deref().map(as_judged);
            let mut facts = self.host.clone();
            facts.insert("cwd".to_owned(), to_raw(&cwd));
            return Some(facts);
        }
        if self.host.is_empty() {
            return None;
        }
        let mut facts = self.host.clone();
        if let Some(given) = state.get("host") {
            facts.extend(parse_object(given.get()).ok()?);
        }
        Some(facts)
    }

    /// The places whose values the clauses must not judge.
    pub(crate) fn unknown_paths(&self) -> Vec<Path> {
        let mut paths = self.call.map(Call::unknown_paths).unwrap_or_default();
        if self.is_charged {
            paths.push(Path::of(&["memory"]));
        }
        paths
    }

    /// The JSON that the evaluator decides.
    pub(crate) fn evaluator_input(&self, memory: Option<&RawValue>, now: f64) -> Box<RawValue> {
        let holes = match self.holes {
            HoleAnswers::Given(answers) => Some(answers),
            HoleAnswers::NotAsked | HoleAnswers::Failed(_) => None,
        };
        to_raw(&EvaluatorInput {
            envelope: self.envelope,
            state: &self.full_state(),
            now,
            memory,
            holes,
        })
    }
}
