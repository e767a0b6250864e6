//! Each skill's state in the broker: how the sources are copied there, and how long it is believed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_nats::HeaderMap;
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use skillguard_hosts::operator::config::Source;
use skillguard_hosts::{now, state};
use skillguard_judge::json::{Object, parse_object, to_raw};
use tokio::time::MissedTickBehavior;

use crate::batch::Seat;
use crate::entry::Entry;
use crate::log::{Level, log};
use crate::metrics::Counter;
use crate::policies::Policies;
use crate::response::Response;
use crate::upkeep::off_thread;
use crate::{Gate, names};

/// Unless the operator says, a copy is believed for this many polls, and for at least that long.
const POLLS_BELIEVED: u32 = 3;
const SHORTEST_LIFETIME: Duration = Duration::from_secs(3);

/// How long these sources may take together.
pub(crate) fn longest_read(sources: &[&Source]) -> Duration {
    sources.iter().map(|source| source.timeout()).sum()
}

fn skills_with_sources(policies: &Policies) -> Vec<String> {
    let skills = policies.skills().into_iter();
    let with_sources = skills.filter(|skill| !policies.copied_sources(skill).is_empty());
    with_sources.map(str::to_owned).collect()
}

impl Gate {
    /// The skill's state, unless it is too old to be believed.
    pub(crate) async fn read_state(
        &self,
        seat: &Seat<'_>,
        policies: &Policies,
        skill: &str,
    ) -> Result<Object, Response> {
        let is_copied = !policies.copied_sources(skill).is_empty();
        let entry = seat.fact(names::state_key(skill)).await?;
        let good_until = entry
            .as_ref()
            .and_then(|entry| self.good_until(entry, is_copied));
        let Some(json) = entry.and_then(Entry::text) else {
            if is_copied {
                return Err(Response::try_again("state", "a source of state has failed"));
            }
            return Ok(Object::new());
        };
        if let Some(excess) = good_until
            .map(|end| now() - end)
            .filter(|excess| *excess > 0.0)
        {
            let why =
                format!("the stored state is {excess:.1}s too old (see `state_ms` under `[gate]`)");
            return Err(Response::try_again("state", why));
        }
        parse_object(&json)
            .map_err(|why| Response::denial("state", format!("the stored state {why}")))
    }

    /// The end of the entry's life. What the operator's own systems write has none by default.
    fn good_until(&self, entry: &Entry, is_copied: bool) -> Option<f64> {
        if let Some(end) = entry.header(names::GOOD_UNTIL_HEADER) {
            return Some(end.parse().unwrap_or(0.0));
        }
        let of_copy = is_copied.then(|| self.lifetime_of_copy(Duration::ZERO));
        let lifetime = of_copy.or(self.settings.state_lifetime())?;
        Some(entry.stored_at + lifetime.as_secs_f64())
    }

    /// How long a copy is believed, from the start of a read that `took` this long. It has to last
    /// through that read and the next.
    fn lifetime_of_copy(&self, took: Duration) -> Duration {
        let polls = self.settings.poll() * POLLS_BELIEVED;
        let by_default = polls.max(SHORTEST_LIFETIME) + 2 * took;
        self.settings.state_lifetime().unwrap_or(by_default)
    }

    /// Copies what the sources say into the broker, for each skill that has some.
    pub(crate) async fn copy_sources(&self) {
        let skills = skills_with_sources(&self.policies());
        join_all(skills.into_iter().map(|skill| self.copy_or_report(skill))).await;
    }

    /// Does that once in each poll. A skill with a slow source holds up no other.
    pub(crate) async fn keep_copying_sources(self: Arc<Self>) {
        let poll = self.settings.poll();
        let mut polls = tokio::time::interval_at(tokio::time::Instant::now() + poll, poll);
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut copies = FuturesUnordered::new();
        let mut being_copied = BTreeSet::new();
        loop {
            tokio::select! {
                Some(skill) = copies.next() => drop(being_copied.remove(&skill)),
                _ = polls.tick() => {
                    for skill in skills_with_sources(&self.policies()) {
                        if being_copied.insert(skill.clone()) {
                            copies.push(self.copy_or_report(skill));
                        }
                    }
                }
            }
        }
    }

    /// A copy that fails takes the skill's state away, which denies. Gives the skill back.
    async fn copy_or_report(&self, skill: String) -> String {
        if let Err(why) = self.copy(&skill).await {
            // If this fails too, the old state runs out by itself.
            self.broker
                .delete(names::STATE, &names::state_key(&skill))
                .await
                .ok();
            self.metrics.count(Counter::SourceFailures);
            log(
                Level::Error,
                "source_failed",
                json!({"skill": skill, "reason": why}),
            );
        }
        skill
    }

    async fn copy(&self, skill: &str) -> Result<(), String> {
        let policies = self.policies();
        let longest = longest_read(&policies.copied_sources(skill));
        let name = skill.to_owned();
        let folder = self.home.path.clone();
        let started = now();
        let state =
            off_thread(move || state::read(&policies.copied_sources(&name), &folder)).await?;
        // A read takes longer than its sources may only if the gate was suspended meanwhile.
        let took = Duration::try_from_secs_f64(now() - started).ok();
        let took = took.filter(|took| *took <= longest).unwrap_or_default();
        let good_until = started + self.lifetime_of_copy(took).as_secs_f64();

        let mut headers = HeaderMap::new();
        headers.insert(names::GOOD_UNTIL_HEADER, format!("{good_until:.3}"));
        let key = names::state_key(skill);
        let json = to_raw(&state).to_string();
        Ok(self
            .broker
            .put_with_headers(names::STATE, &key, headers, json)
            .await?)
    }
}
