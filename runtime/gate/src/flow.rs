//! From a request to its reply: read, decide, charge, deliver.

use std::collections::BTreeMap;
use std::time::Instant;

use async_nats::Message;
use skillguard_format::Verdict;
use skillguard_format::spelling::{clipped, quoted};
use skillguard_hosts::operator::config::GateSettings;
use skillguard_hosts::{holes, now};
use skillguard_judge::{
    Approved, HoleAnswers, Lease, Request, RequestDecision, State, decide, shares,
};

use crate::batch::{self, Seat};
use crate::delivery::{Stamp, deliver, expect_room};
use crate::envelope::Envelope;
use crate::facts::{Facts, not_after};
use crate::memory::Ledger;
use crate::policies::{Guarded, Policies};
use crate::response::Response;
use crate::update::MAX_WRITE_ATTEMPTS;
use crate::{Gate, leases};

/// A message, and what it is decided under.
struct Case<'a> {
    policies: &'a Policies,
    guarded: &'a Guarded,
    envelope: &'a Envelope,
    stamp: Stamp<'a>,
    approved: Approved<'a>,
}

/// How one pass through the flow ends.
enum Pass {
    /// The message is allowed and charged. Its evidence goes stale at `not_after`.
    Allowed {
        not_after: f64,
    },
    /// The message has reserved its shares, and may wait for the operator until `expires_at`.
    Waits {
        decision: RequestDecision,
        expires_at: f64,
    },
    NeedsAnswers {
        holes: Vec<String>,
    },
    /// Another replica changed the memory first, or the facts have aged since they were read.
    Overtaken,
}

impl Gate {
    /// Serves one request of an agent.
    pub(crate) async fn request(&self, sender: &str, message: &Message) {
        let started = Instant::now();
        let (envelope, refusal) = Envelope::read(sender, &message.payload);
        let response = match refusal.or_else(|| self.unattested(message, &envelope)) {
            Some(refusal) => refusal,
            None => self.respond(&envelope, Approved::Nothing).await,
        };
        self.reply(message, &envelope, &response).await;
        self.metrics.time_request(started.elapsed());
        self.record(&envelope, &response).await;
    }

    /// Decides a message, and then delivers it, has it wait for the operator, or refuses it.
    pub(crate) async fn respond(&self, envelope: &Envelope, approved: Approved<'_>) -> Response {
        let policies = self.policies();
        let guarded = policies.recipients.get(envelope.recipient_name());
        // A move waits in the memory of the skill that guards the call's recipient, who now answers.
        if let Some(of_sender) = policies.recipients.get(&envelope.sender)
            && guarded.is_none_or(|guarded| guarded.skill != of_sender.skill)
            && of_sender.policy.may_await(&envelope.json)
        {
            let take_result = |ledger: &mut Ledger| ledger.take_result(of_sender, &envelope.json);
            if let Err(failure) =
                Box::pin(batch::change(&self.broker, of_sender, take_result)).await
            {
                return failure;
            }
        }
        let Some(guarded) = guarded else {
            let recipient = quoted(&clipped(envelope.recipient_name().to_owned(), 64));
            return Response::denial(
                "policy",
                format!("no policy guards the recipient {recipient}"),
            );
        };
        if let Some(schema) = &guarded.schema
            && let Some(why) = schema.violation(&envelope.text)
        {
            return Response::denial("envelope", why);
        }
        let case = Case {
            policies: &policies,
            guarded,
            envelope,
            stamp: Stamp::of(envelope),
            approved,
        };
        let (Ok(response) | Err(response)) = self.decide_and_deliver(&case).await;
        response
    }

    async fn decide_and_deliver(&self, case: &Case<'_>) -> Result<Response, Response> {
        expect_room(&self.broker, &self.settings, case.envelope, &case.stamp)?;
        let mut answers = HoleAnswers::NotAsked;
        let mut lasting_yes: Option<Vec<String>> = None;
        for _ in 0..MAX_WRITE_ATTEMPTS {
            let approved = lasting_yes
                .as_deref()
                .map_or(case.approved, Approved::Failures);
            match self.decide_once(case, &answers, approved).await? {
                Pass::Allowed { not_after } => {
                    deliver(&self.broker, case.envelope, &case.stamp, not_after).await?;
                    if case.guarded.policy.remembers() {
                        case.guarded.delivered.add(&case.stamp);
                    }
                    return Ok(RequestDecision::default().into());
                }
                Pass::Waits {
                    decision,
                    expires_at,
                } => {
                    if lasting_yes.is_none() {
                        lasting_yes = self.lasting_yes(case.guarded, case.envelope).await;
                        if lasting_yes.is_some() {
                            continue;
                        }
                    }
                    return self.hold(case.envelope, decision, expires_at).await;
                }
                Pass::NeedsAnswers { holes } => answers = self.answer_holes(case, holes).await,
                Pass::Overtaken => {}
            }
        }
        Err(Ledger::contended())
    }

    /// Reads the memory and the facts, decides, and stores the charge or the reservation.
    async fn decide_once(
        &self,
        case: &Case<'_>,
        holes: &HoleAnswers,
        approved: Approved<'_>,
    ) -> Result<Pass, Response> {
        let mut seat = Seat::take(&self.broker, case.guarded).await?;
        // The receipt is read after the memory, or a charge could be cleared between the two.
        let (receipt, facts) = tokio::join!(
            case.stamp.expect_undelivered(&self.broker),
            Facts::read(self, &seat, case.policies, case.guarded, case.envelope),
        );
        receipt?;
        let mut facts = facts?;
        let pass = decide_on(
            &mut seat.ledger(),
            &mut facts,
            case,
            holes,
            approved,
            &self.settings,
        );
        // A denial waits too: it may rest on charges of this batch that are never stored.
        if !seat.commit().await? {
            return Ok(Pass::Overtaken);
        }
        if let Some(lease) = facts.counted_lease()
            && matches!(pass, Ok(Pass::Allowed { .. }))
        {
            Box::pin(self.spend(lease)).await?;
        }
        pass
    }

    /// Takes one use of the lease, or ends the flow if another message has taken the last.
    async fn spend(&self, lease: &Lease) -> Result<(), Response> {
        match leases::spend(&self.broker, lease).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(Response::denial("state", "the lease has been used up")),
            Err(why) => Err(Response::try_again("state", why)),
        }
    }

    async fn answer_holes(&self, case: &Case<'_>, open: Vec<String>) -> HoleAnswers {
        let settings = case.policies.config.holes.clone();
        let folder = self.home.path.clone();
        let policy = case.guarded.policy.policy().clone();
        let envelope = case.envelope.json.clone();
        let ask = move || holes::answer(settings.as_ref(), &folder, &policy, &open, &envelope);
        let answers = tokio::task::spawn_blocking(ask).await;
        answers.unwrap_or_else(|error| HoleAnswers::Failed(error.to_string()))
    }
}

/// Decides the message, and notes its charge or its reservation in the ledger.
fn decide_on(
    ledger: &mut Ledger,
    facts: &mut Facts,
    case: &Case<'_>,
    holes: &HoleAnswers,
    approved: Approved<'_>,
    settings: &GateSettings,
) -> Result<Pass, Response> {
    let Case { guarded, stamp, .. } = case;
    let now = now();
    if now > facts.good_until {
        return Ok(Pass::Overtaken);
    }
    facts.lease.take_if(|lease| !ledger.has_use_left(lease));
    let request = Request {
        skill: &guarded.skill,
        policy: &guarded.policy,
        envelope: &case.envelope.json,
        call: None,
        state: State::Read(&facts.state),
        host: &facts.host,
        lease: facts.lease.as_ref(),
        holes,
        approved,
        is_charged: ledger.is_charged(stamp)?,
        is_reported: true,
    };
    let memory = BTreeMap::from([(guarded.skill.clone(), ledger.memory_for(stamp))]);
    let mut decided = decide(&[request], memory, now);
    let decision = decided.decisions.swap_remove(0);
    if matches!(holes, HoleAnswers::NotAsked) && !decision.open_holes.is_empty() {
        let holes = decision.open_holes;
        return Ok(Pass::NeedsAnswers { holes });
    }
    match decided.verdict {
        Verdict::Allow => {
            if let Some(memory) = decided.next_memory.remove(&guarded.skill) {
                ledger.charge(stamp, memory)?;
            }
            if let Some(lease) = facts.counted_lease() {
                ledger.promise_use(lease);
            }
            let not_after = not_after(&request, now);
            Ok(Pass::Allowed { not_after })
        }
        Verdict::Confirm => {
            let expires_at = now + settings.approval_seconds();
            ledger.reserve(stamp, shares(&request, now), expires_at)?;
            Ok(Pass::Waits {
                decision,
                expires_at,
            })
        }
        Verdict::Replan | Verdict::Deny => Err(decision.into()),
    }
}
