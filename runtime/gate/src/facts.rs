//! The state and the lease, as the broker holds them.

use std::path::Path;
use std::time::Duration;

use skillguard_core::TimeForm;
use skillguard_format::bundle::{Check, Rule};
use skillguard_format::condition::{Condition, Term};
use skillguard_hosts::clock::wall_clock;
use skillguard_hosts::now;
use skillguard_hosts::operator::config::Source;
use skillguard_hosts::state::{Asker, add_for_call};
use skillguard_judge::json::{Object, value_at};
use skillguard_judge::{HostFacts, Lease, Request};

use crate::batch::Seat;
use crate::entry::Entry;
use crate::envelope::Envelope;
use crate::policies::{Guarded, Policies};
use crate::response::Response;
use crate::state::longest_read;
use crate::upkeep::off_thread;
use crate::{Gate, leases, names};

/// As long as an inbox keeps a message.
const LONGEST_SECONDS: f64 = 86_400.0;
/// How long a decision may rest on what was read from the broker.
const FRESH_FOR: Duration = Duration::from_secs(3);

/// What one decision reads. It is read anew each time, so a revocation holds from the next request.
pub(crate) struct Facts {
    pub state: Object,
    /// What the gate itself knows for `state.host`.
    pub host: Object,
    /// The operator's lease for this message, if the rule reads one.
    pub lease: Option<Lease>,
    /// When they have to be read again, as after the gate was suspended.
    pub good_until: f64,
}

impl Facts {
    /// Reads only what the message's rule needs.
    pub async fn read(
        gate: &Gate,
        seat: &Seat<'_>,
        policies: &Policies,
        guarded: &Guarded,
        envelope: &Envelope,
    ) -> Result<Facts, Response> {
        let started = now();
        let rule = guarded.policy.rule_for(&envelope.json);
        let reads = |start: &[&str]| rule.is_some_and(|rule| rule.reads(start));
        let mut sources = policies.config.sources_of(&guarded.skill);
        sources.retain(|source| rule.is_some_and(|rule| source.is_run_for(rule)));
        let state = async {
            let Some(rule) = rule.filter(|_| reads(&["state"])) else {
                return Ok(Object::new());
            };
            let state = gate.read_state(seat, policies, &guarded.skill).await?;
            if sources.is_empty() {
                return Ok(state);
            }
            let sources = sources.iter().copied().cloned().collect();
            Box::pin(add_for_message(
                state,
                sources,
                rule,
                envelope,
                &gate.home.path,
            ))
            .await
        };
        let lease = async {
            if !reads(&["state", "lease"]) {
                return Ok(None);
            }
            read_lease(seat, guarded, envelope).await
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
            good_until: started + (FRESH_FOR + longest_read(&sources)).as_secs_f64(),
        })
    }

    /// The lease, if its uses are counted.
    pub fn counted_lease(&self) -> Option<&Lease> {
        self.lease.as_ref().filter(|lease| lease.uses.is_some())
    }
}

async fn read_lease(
    seat: &Seat<'_>,
    guarded: &Guarded,
    envelope: &Envelope,
) -> Result<Option<Lease>, Response> {
    let action = envelope.action.as_deref().unwrap_or("");
    let key = names::lease_key(&envelope.sender, action);
    let json = seat.fact(key).await?.and_then(Entry::text);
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
