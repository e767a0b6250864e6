//! The state and the lease, as the broker holds them.

use std::path::Path;

use skillguard_core::TimeForm;
use skillguard_format::bundle::{Check, Rule};
use skillguard_format::condition::{Condition, Term};
use skillguard_hosts::clock::wall_clock;
use skillguard_hosts::operator::config::Source;
use skillguard_hosts::state::{Asker, add_for_call};
use skillguard_judge::json::{Object, parse_object, value_at};
use skillguard_judge::{HostFacts, Lease, Request};

use crate::broker::Broker;
use crate::envelope::Envelope;
use crate::policies::{Guarded, Policies};
use crate::response::Response;
use crate::upkeep::off_thread;
use crate::{leases, names};

/// As long as an inbox keeps a message.
const LONGEST_SECONDS: f64 = 86_400.0;

/// What one decision reads. It is read anew each time, so a revocation holds from the next request.
pub(crate) struct Facts {
    pub state: Object,
    /// What the gate itself knows for `state.host`.
    pub host: Object,
    /// The operator's lease for this message, if the rule reads one.
    pub lease: Option<Lease>,
}

impl Facts {
    /// Reads only what the message's rule needs.
    pub async fn read(
        broker: &Broker,
        policies: &Policies,
        guarded: &Guarded,
        envelope: &Envelope,
        operator_folder: &Path,
    ) -> Result<Facts, Response> {
        let rule = guarded.policy.rule_for(&envelope.json);
        let reads = |start: &[&str]| rule.is_some_and(|rule| rule.reads(start));
        let state = async {
            let Some(rule) = rule.filter(|_| reads(&["state"])) else {
                return Ok(Object::new());
            };
            let state = read_state(broker, policies, &guarded.skill).await?;
            let sources = policies.config.sources_of(&guarded.skill).into_iter();
            let sources: Vec<_> = sources
                .filter(|source| source.is_run_for(rule))
                .cloned()
                .collect();
            if sources.is_empty() {
                return Ok(state);
            }
            Box::pin(add_for_message(
                state,
                sources,
                rule,
                envelope,
                operator_folder,
            ))
            .await
        };
        let lease = async {
            if !reads(&["state", "lease"]) {
                return Ok(None);
            }
            read_lease(broker, guarded, envelope).await
        };
        let (state, lease) = tokio::join!(state, lease);
        let facts = HostFacts {
            session: &envelope.sender,
            project: None,
        };
        Ok(Facts {
            state: state?,
            host: facts.read_by(rule, wall_clock),
            lease: lease?,
        })
    }
}

async fn read_state(broker: &Broker, policies: &Policies, skill: &str) -> Result<Object, Response> {
    match get(broker, &names::state_key(skill)).await? {
        Some(json) => parse_object(&json)
            .map_err(|why| Response::denial("state", format!("the stored state {why}"))),
        None if policies.has_sources(skill) => {
            Err(Response::try_again("state", "a source of state has failed"))
        }
        None => Ok(Object::new()),
    }
}

async fn read_lease(
    broker: &Broker,
    guarded: &Guarded,
    envelope: &Envelope,
) -> Result<Option<Lease>, Response> {
    let action = envelope.action.as_deref().unwrap_or("");
    let json = get(broker, &names::lease_key(&envelope.sender, action)).await?;
    let mut leases = leases::parse(&json.unwrap_or_default()).into_iter();
    Ok(leases.find(|lease| lease.covers(&guarded.skill, &envelope.json)))
}

/// Adds what the sources that depend on the message say of it. The replica runs those itself.
async fn add_for_message(
    mut state: Object,
    sources: Vec<Source>,
    rule: &Rule,
    envelope: &Envelope,
    folder: &Path,
) -> Result<Object, Response> {
    let (rule, envelope, folder) = (rule.clone(), envelope.json.clone(), folder.to_owned());
    let read = off_thread(move || {
        let asker = Asker {
            rule: &rule,
            envelope: &envelope,
            unknown_args: &[],
        };
        add_for_call(&mut state, &Vec::from_iter(&sources), &asker, &folder)?;
        Ok(state)
    });
    read.await.map_err(|why| Response::denial("state", why))
}

async fn get(broker: &Broker, key: &str) -> Result<Option<String>, Response> {
    let value = broker.get(names::STATE, key).await;
    value.map_err(|why| Response::try_again("state", why))
}

/// The first moment at which some evidence that the request needs, and that holds now, will no
/// longer.
pub(crate) fn not_after(request: &Request<'_>, now: f64) -> f64 {
    let state = request.full_state();
    let mut first = now + LONGEST_SECONDS;
    for clause in request.rule().into_iter().flat_map(|rule| &rule.clauses) {
        let Check::Require(condition) = &clause.check else {
            continue;
        };
        for atom in condition.atoms() {
            if let Some(end) = end_of(atom, &state)
                && end > now
            {
                first = first.min(end);
            }
        }
    }
    first
}

/// When a condition on a time in the state stops holding. `None` for any other condition.
fn end_of(atom: &Condition, state: &Object) -> Option<f64> {
    let time_of = |term: &Term| {
        let Term::Path(path) = term else {
            return None;
        };
        value_at(state, path.after(&["state"])?).instant(TimeForm::EpochOrText)
    };
    if let Condition::FresherThan { term, seconds, .. } = atom {
        Some(time_of(term)? + seconds)
    } else if let Condition::InFuture { term, .. } = atom {
        time_of(term)
    } else {
        None
    }
}
