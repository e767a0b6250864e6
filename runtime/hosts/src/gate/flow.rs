//! From a request to its reply: read, decide, charge, deliver.

use std::time::Instant;

use async_nats::Message;
use serde_json::{Map, Value};
use skillguard_format::Verdict;
use skillguard_format::bundle::{FieldType, Rule};
use skillguard_format::spelling::{clipped, quoted};

use super::broker::Broker;
use super::delivery::{Parcel, Stamp};
use super::envelope::{Envelope, stale_at};
use super::memory::Remembered;
use super::outcome::{Outcome, Step, trouble};
use super::policies::{Guarded, Policies};
use super::{Gate, names};
use crate::now;
use crate::object::{whole_object, with_member};
use crate::operator::store::Lease;
use crate::ruling::{Question, Ruling, broken_promise, fill_holes, lease_json, promised_fields};

const MAX_ATTEMPTS: usize = 200;
/// As long as an inbox keeps a message.
const LONGEST_SECONDS: f64 = 86_400.0;

struct Case<'a> {
    policies: &'a Policies,
    guarded: &'a Guarded,
    envelope: &'a Envelope,
    rule: Option<&'a Rule>,
    /// The failures that the operator has approved.
    approved: &'a [String],
}

impl Case<'_> {
    fn reads(&self, start: &[&str]) -> bool {
        self.rule.is_some_and(|rule| rule.reads(start))
    }

    /// Read anew for each decision, so that a revocation holds from the next request.
    async fn state(&self, broker: &Broker) -> Step<String> {
        let (skill, action) = (
            &self.guarded.skill.name,
            self.envelope.action.as_deref().unwrap_or(""),
        );
        let read = async |is_needed: bool, key: String| {
            if is_needed {
                broker.get(names::STATE, &key).await
            } else {
                Ok(None)
            }
        };
        let (state, lease) = tokio::join!(
            read(self.reads(&["state"]), names::state_key(skill)),
            read(
                self.reads(&["state", "lease"]),
                names::lease_key(&self.envelope.sender, action)
            ),
        );
        let state = state.map_err(trouble("state"))?;
        if state.is_none() && self.reads(&["state"]) && self.policies.has_sources(skill) {
            return Err(trouble("state")("a source of state has failed".to_owned()));
        }
        let state = state.as_deref().unwrap_or("{}");
        let lease = lease
            .map_err(trouble("state"))?
            .and_then(|json| serde_json::from_str::<Lease>(&json).ok());
        let state = match lease.filter(|lease| lease.expires_at > now()) {
            Some(lease) => with_member(state, "lease", lease_json(&lease)),
            None => whole_object(state).map(str::to_owned),
        };
        state.map_err(|why| Ruling::denial("state", format!("the stored state {why}")).into())
    }

    fn promised(&self) -> Vec<&FieldType> {
        promised_fields(&self.guarded.skill.policy, self.rule)
    }

    fn decide(&self, promised: &[&FieldType], question: &Question<'_>, is_charged: bool) -> Ruling {
        let broken = broken_promise(promised, question.state);
        let ruling = broken.unwrap_or_else(|| self.guarded.decide(question, false, is_charged));
        let was_shown = ruling.verdict == Verdict::Confirm
            && ruling
                .failed
                .iter()
                .all(|failed| self.approved.contains(&failed.id));
        if was_shown {
            self.guarded.decide(question, true, is_charged)
        } else {
            ruling
        }
    }

    fn not_after(&self, Question { state, now, .. }: &Question<'_>) -> f64 {
        let stale = self.rule.and_then(|rule| stale_at(rule, state, *now));
        stale.unwrap_or(f64::INFINITY).min(now + LONGEST_SECONDS)
    }
}

impl Gate {
    pub(super) async fn request(&self, sender: &str, message: &Message) {
        let (started, (envelope, refusal)) =
            (Instant::now(), Envelope::read(sender, &message.payload));
        let outcome = match refusal {
            Some(refusal) => refusal.into(),
            None => self.judge(&envelope, &[]).await,
        };
        self.reply(message, &envelope, &outcome).await;
        self.metrics.observe(started.elapsed());
        self.record(&envelope, &outcome).await;
    }

    pub(super) async fn judge(&self, envelope: &Envelope, approved: &[String]) -> Outcome {
        let (policies, recipient) = (self.policies(), envelope.recipient.as_deref().unwrap_or(""));
        let Some(guarded) = policies.recipients.get(recipient) else {
            return Ruling::denial(
                "policy",
                format!(
                    "no policy guards the recipient {}",
                    quoted(&clipped(recipient.to_owned(), 64))
                ),
            )
            .into();
        };
        if let Some(schema) = &guarded.schema
            && let Err(error) =
                schema.validate(&serde_json::from_str(&envelope.text).unwrap_or_default())
        {
            return Ruling::denial(
                "envelope",
                clipped(
                    format!("at `{}`: {}", error.instance_path(), error.masked()),
                    300,
                ),
            )
            .into();
        }
        let case = Case {
            policies: &policies,
            guarded,
            envelope,
            rule: envelope.rule(&guarded.skill.policy),
            approved,
        };
        // An approval can come later than the broker remembers an id.
        let is_plain =
            !guarded.remembers && guarded.skill.policy.holes.is_empty() && approved.is_empty();
        // What is boxed would make the future of every request larger.
        let (Ok(outcome) | Err(outcome)) = match self.usable_courier().filter(|_| is_plain) {
            Some(courier) => self.deliver_by_courier(&case, &courier.broker).await,
            None => Box::pin(self.deliver_by_receipts(&case)).await,
        };
        if outcome.ruling.verdict == Verdict::Confirm {
            Box::pin(self.hold(envelope, outcome)).await
        } else {
            outcome
        }
    }

    /// The broker itself refuses a repeat, so the receipt is read only if nothing is delivered.
    async fn deliver_by_courier(&self, case: &Case<'_>, broker: &Broker) -> Step<Outcome> {
        let while_the_broker_answers = async {
            tokio::task::yield_now().await;
            let stamp = Stamp::of(case.envelope);
            (Parcel::of(case.envelope, &stamp), stamp, case.promised())
        };
        let (state, (parcel, stamp, promised)) =
            tokio::join!(case.state(broker), while_the_broker_answers);
        let refusal = match state {
            Ok(state) => {
                let question = Question {
                    envelope: &case.envelope.text,
                    state: &state,
                    now: now(),
                    memory: None,
                    holes: &Map::new(),
                };
                let ruling = case.decide(&promised, &question, false);
                if ruling.verdict == Verdict::Allow {
                    parcel
                        .deliver(broker, &stamp, case.not_after(&question))
                        .await?;
                    return Ok(ruling.into());
                }
                ruling.into()
            }
            Err(refusal) if refusal.retry => return Err(refusal),
            Err(refusal) => refusal,
        };
        stamp.expect_undelivered(broker).await.and(Ok(refusal))
    }

    async fn deliver_by_receipts(&self, case: &Case<'_>) -> Step<Outcome> {
        let (broker, skill, stamp) = (
            &self.broker,
            &case.guarded.skill.name,
            Stamp::of(case.envelope),
        );
        let (promised, mut holes) = (case.promised(), None);
        for _ in 0..MAX_ATTEMPTS {
            let turn = if case.guarded.remembers {
                Some(case.guarded.turn.lock().await)
            } else {
                None
            };
            let mut remembered = if turn.is_some() {
                Remembered::read(broker, skill).await?
            } else {
                Remembered::default()
            };
            // The receipt is read after the memory, or a charge could be cleared between the two.
            let (receipt, state, ()) = tokio::join!(
                stamp.expect_undelivered(broker),
                case.state(broker),
                remembered.settle(broker, &stamp, &case.guarded.delivered)
            );
            receipt?;
            let (state, now, none) = (state?, now(), Map::new());
            let is_charged = remembered.is_charged(&stamp)?;
            let question = Question {
                envelope: &case.envelope.text,
                state: &state,
                now,
                memory: remembered.memory(),
                holes: holes.as_ref().unwrap_or(&none),
            };
            let ruling = case.decide(&promised, &question, is_charged);
            if holes.is_none() && !ruling.open_holes.is_empty() {
                drop(turn);
                holes = Some(self.fill(case, ruling).await?);
                continue;
            }
            if ruling.verdict != Verdict::Allow {
                return Ok(ruling.into());
            }
            let not_after = case.not_after(&question);
            if turn.is_some()
                && !is_charged
                && !remembered.charge(broker, skill, &stamp, &ruling).await?
            {
                continue;
            }
            drop(turn);
            Parcel::of(case.envelope, &stamp)
                .deliver(broker, &stamp, not_after)
                .await?;
            if case.guarded.remembers {
                case.guarded.delivered.add(&stamp);
            }
            return Ok(ruling.into());
        }
        Err(trouble("memory")(
            "too many replicas are changing the memory at once".to_owned(),
        ))
    }

    async fn fill(&self, case: &Case<'_>, mut ruling: Ruling) -> Step<Map<String, Value>> {
        let (filler, folder, policy) = (
            case.policies.config.holes.clone(),
            self.home.path.clone(),
            case.guarded.skill.policy.clone(),
        );
        let (open, envelope) = (ruling.open_holes.clone(), case.envelope.text.clone());
        let filled = tokio::task::spawn_blocking(move || {
            fill_holes(filler.as_ref(), &folder, &policy, &open, &envelope)
        })
        .await;
        filled
            .unwrap_or_else(|error| Err(error.to_string()))
            .map_err(|why| {
                ruling.explain(&why);
                ruling.into()
            })
    }
}
