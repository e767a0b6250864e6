//! From a request to its reply: read, decide, charge, deliver.
//!
//! A charge is stored with the message's key, in the same write as the memory. It stays there until the
//! broker's receipt has taken over, so a retry always finds one of the two.

use std::collections::BTreeMap;
use std::time::Instant;

use async_nats::{HeaderMap, Message, header};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillguard_format::Verdict;
use skillguard_format::bundle::Rule;
use skillguard_format::spelling::{clipped, quoted};

use super::broker::text_of;
use super::envelope::{Envelope, stale_at};
use super::policies::{Guarded, Policies};
use super::{Gate, names};
use crate::object::{Object, members, object_json};
use crate::operator::store::Lease;
use crate::ruling::{Question, Ruling, broken_promise, fill_holes, lease_json};
use crate::{digest, now};

/// Shorter than a receipt lasts, with room for the replicas' clocks to differ.
const CHARGE_SECONDS: f64 = 300.0;
const MAX_CHARGES: usize = 2000;
const MAX_ATTEMPTS: usize = 200;
/// As long as an inbox keeps a message.
const LONGEST_SECONDS: f64 = 86_400.0;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Remembered {
    memory: Option<Box<serde_json::value::RawValue>>,
    /// By key: the message's digest, and when it was charged.
    charged: BTreeMap<String, (String, f64)>,
}

pub(super) struct Outcome {
    pub ruling: Ruling,
    /// It says nothing of the policy. The same bytes may be sent again.
    pub retry: bool,
    pub duplicate: bool,
    pub approval: Option<String>,
}

impl From<Ruling> for Outcome {
    fn from(ruling: Ruling) -> Outcome {
        Outcome { ruling, retry: false, duplicate: false, approval: None }
    }
}

pub(super) fn trouble(id: &'static str) -> impl Fn(String) -> Outcome {
    move |why| Outcome { retry: true, ..Ruling::denial(id, why).into() }
}

/// The error ends the flow early, and is the outcome all the same.
type Step<T> = Result<T, Outcome>;

struct Case<'a> {
    policies: &'a Policies,
    guarded: &'a Guarded,
    envelope: &'a Envelope,
    recipient: &'a str,
    rule: Option<&'a Rule>,
    digest: String,
    key: String,
    /// The failures that the operator has approved.
    approved: &'a [String],
}

impl Case<'_> {
    fn reads(&self, start: &[&str]) -> bool {
        self.rule.is_some_and(|rule| rule.reads(start))
    }

    fn decide(&self, question: &Question<'_>, is_charged: bool) -> Ruling {
        let broken =
            self.rule.and_then(|rule| broken_promise(&self.guarded.skill.policy, rule, question.state));
        let ruling = broken.unwrap_or_else(|| self.guarded.decide(question, false, is_charged));
        let was_shown = ruling.verdict == Verdict::Confirm
            && ruling.failed.iter().all(|failed| self.approved.contains(&failed.id));
        if was_shown { self.guarded.decide(question, true, is_charged) } else { ruling }
    }

    fn is_this(&self, digest: &str) -> Step<()> {
        (digest == self.digest)
            .then_some(())
            .ok_or_else(|| Ruling::denial("request", "its id has just been used for another message").into())
    }
}

impl Gate {
    pub(super) async fn request(&self, sender: &str, message: &Message) {
        let (started, (envelope, refusal)) = (Instant::now(), Envelope::read(sender, &message.payload));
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
                format!("no policy guards the recipient {}", quoted(&clipped(recipient.to_owned(), 64))),
            )
            .into();
        };
        if let Some(schema) = &guarded.schema
            && let Err(error) = schema.validate(&serde_json::from_str(&envelope.text).unwrap_or_default())
        {
            return Ruling::denial(
                "envelope",
                clipped(format!("at `{}`: {}", error.instance_path(), error.masked()), 300),
            )
            .into();
        }
        let (rule, digest, key) =
            (envelope.rule(&guarded.skill.policy), digest(&envelope.text), envelope.key());
        let case = Case { policies: &policies, guarded, envelope, recipient, rule, digest, key, approved };
        let (Ok(outcome) | Err(outcome)) = self.deliver_if_allowed(&case).await;
        if outcome.ruling.verdict == Verdict::Confirm {
            // Boxed, as it is rare and would make the future of every request larger.
            Box::pin(self.hold(envelope, outcome)).await
        } else {
            outcome
        }
    }

    async fn deliver_if_allowed(&self, case: &Case<'_>) -> Step<Outcome> {
        let mut holes = None;
        for _ in 0..MAX_ATTEMPTS {
            let mut turn = if case.guarded.remembers { Some(case.guarded.turn.lock().await) } else { None };
            let (revision, mut remembered) =
                if turn.is_some() { self.remembered(case).await? } else { Default::default() };
            // The receipt is read after the memory, or a charge could be cleared between the two.
            let (receipt, state) = tokio::join!(self.receipt(case), self.state(case));
            receipt?;
            let (state, now, none) = (state?, now(), Map::new());
            let delivered = turn.as_deref().map_or(&[][..], Vec::as_slice);
            remembered.charged.retain(|key, (_, at)| {
                *at + CHARGE_SECONDS > now && (*key == case.key || !delivered.contains(key))
            });
            let is_charged = remembered
                .charged
                .get(&case.key)
                .map(|(digest, _)| case.is_this(digest))
                .transpose()?
                .is_some();
            let memory = remembered.memory.as_ref().map(|json| json.get());
            let question = Question {
                envelope: &case.envelope.text,
                state: &state,
                now,
                memory,
                holes: holes.as_ref().unwrap_or(&none),
            };
            let ruling = case.decide(&question, is_charged);
            if holes.is_none() && !ruling.open_holes.is_empty() {
                drop(turn);
                holes = Some(self.fill(case, ruling).await?);
                continue;
            }
            if ruling.verdict != Verdict::Allow {
                return Ok(ruling.into());
            }
            if let Some(delivered) = turn.as_mut().filter(|_| !is_charged) {
                if !self.charge(case, remembered, revision, &ruling).await? {
                    continue;
                }
                delivered.clear();
            }
            drop(turn);
            let not_after = case
                .rule
                .and_then(|rule| stale_at(rule, &state, now))
                .unwrap_or(f64::INFINITY)
                .min(now + LONGEST_SECONDS);
            self.deliver(case, not_after).await?;
            if case.guarded.remembers {
                case.guarded.turn.lock().await.push(case.key.clone());
            }
            return Ok(ruling.into());
        }
        Err(trouble("memory")("too many replicas are changing the memory at once".to_owned()))
    }

    async fn remembered(&self, case: &Case<'_>) -> Step<(u64, Remembered)> {
        let entry = self
            .broker
            .last(names::STATE, &names::memory_key(&case.guarded.skill.name))
            .await
            .map_err(trouble("memory"))?;
        let remembered = entry
            .as_ref()
            .and_then(text_of)
            .map_or(Ok(Remembered::default()), |json| serde_json::from_str(&json));
        let remembered = remembered
            .map_err(|error| Ruling::denial("memory", format!("the stored memory is damaged: {error}")))?;
        Ok((entry.map_or(0, |entry| entry.sequence), remembered))
    }

    /// Says whether the memory was still at `revision`.
    async fn charge(
        &self,
        case: &Case<'_>,
        mut remembered: Remembered,
        revision: u64,
        ruling: &Ruling,
    ) -> Step<bool> {
        if remembered.charged.len() >= MAX_CHARGES {
            return Err(trouble("inbox")("too many allowed messages could not be delivered".to_owned()));
        }
        remembered.memory =
            ruling.memory.clone().and_then(|json| serde_json::value::RawValue::from_string(json).ok());
        remembered.charged.insert(case.key.clone(), (case.digest.clone(), now()));
        let json =
            serde_json::to_string(&remembered).map_err(|error| trouble("memory")(error.to_string()))?;
        self.broker
            .put(names::STATE, &names::memory_key(&case.guarded.skill.name), json, Some(revision))
            .await
            .map_err(trouble("memory"))
    }

    /// Ends the flow if the message has been delivered before.
    async fn receipt(&self, case: &Case<'_>) -> Step<()> {
        let Some(receipt) = self
            .broker
            .last(names::RECEIPTS, &format!("{}.{}", case.key, case.recipient))
            .await
            .map_err(trouble("inbox"))?
        else {
            return Ok(());
        };
        case.is_this(receipt.headers.get(names::DIGEST_HEADER).map_or("", |digest| digest.as_str()))?;
        let allowed =
            Ruling { verdict: Verdict::Allow, failed: Vec::new(), open_holes: Vec::new(), memory: None };
        Err(Outcome { duplicate: true, ..allowed.into() })
    }

    /// Read anew for each decision, so that a revocation holds from the next request.
    async fn state(&self, case: &Case<'_>) -> Step<String> {
        let (skill, action) = (&case.guarded.skill.name, case.envelope.action.as_deref().unwrap_or(""));
        let read = async |is_needed: bool, key: String| {
            if is_needed { self.broker.get(names::STATE, &key).await } else { Ok(None) }
        };
        let (state, lease) = tokio::join!(
            read(case.reads(&["state"]), names::state_key(skill)),
            read(case.reads(&["state", "lease"]), names::lease_key(&case.envelope.sender, action)),
        );
        let state = match state.map_err(trouble("state"))? {
            Some(json) => {
                members(&json).map_err(|why| Ruling::denial("state", format!("the stored state {why}")))?
            }
            None if case.reads(&["state"]) && case.policies.has_sources(skill) => {
                return Err(trouble("state")("a source of state has failed".to_owned()));
            }
            None => Object::new(),
        };
        let lease =
            lease.map_err(trouble("state"))?.and_then(|json| serde_json::from_str::<Lease>(&json).ok());
        Ok(object_json(
            &state,
            &Vec::from_iter(
                lease.filter(|lease| lease.expires_at > now()).map(|lease| ("lease", lease_json(&lease))),
            ),
        ))
    }

    async fn fill(&self, case: &Case<'_>, mut ruling: Ruling) -> Step<Map<String, Value>> {
        let (filler, folder, policy) =
            (case.policies.config.holes.clone(), self.home.path.clone(), case.guarded.skill.policy.clone());
        let (open, envelope) = (ruling.open_holes.clone(), case.envelope.text.clone());
        let filled = tokio::task::spawn_blocking(move || {
            fill_holes(filler.as_ref(), &folder, &policy, &open, &envelope)
        })
        .await;
        filled.unwrap_or_else(|error| Err(error.to_string())).map_err(|why| {
            ruling.explain(&why);
            ruling.into()
        })
    }

    async fn deliver(&self, case: &Case<'_>, not_after: f64) -> Step<()> {
        let mut headers = HeaderMap::new();
        headers.insert(header::NATS_MESSAGE_ID, case.envelope.message_id());
        headers.insert(names::DIGEST_HEADER, case.digest.as_str());
        headers.insert("not_after", format!("{not_after:.3}"));
        let (subject, body) = (names::inbox(case.recipient, &case.key), case.envelope.text.clone());
        let stored =
            async { self.broker.jetstream.publish_with_headers(subject, headers, body.into()).await?.await }
                .await;
        let stored = stored.map_err(|error| match error.to_string() {
            why if why.contains("maximum bytes") => {
                trouble("inbox")(format!("the inbox of {} is full", case.recipient))
            }
            why => trouble("inbox")(format!("it may not have reached the inbox: {why}")),
        })?;
        if stored.duplicate {
            // Another request with this id came first, and its receipt says whether it was the same.
            return self.receipt(case).await.and(Err(trouble("inbox")(
                "another message with its id has just been delivered".to_owned(),
            )));
        }
        Ok(())
    }
}
