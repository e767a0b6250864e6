//! What a host puts at `state.host`, besides the folder of a call.

use std::path::Path;

use skillguard_format::bundle::Rule;
use skillguard_observe::windows::as_judged;

use crate::json::{Object, to_raw};

/// The session of a host that knows of no conversations.
pub const LOCAL_SESSION: &str = "local";

const DAY_SECONDS: f64 = 86_400.0;
/// From the first day of the epoch on.
const WEEKDAYS: [&str; 7] = ["thu", "fri", "sat", "sun", "mon", "tue", "wed"];

/// Whether the rule reads any state but `state.host`, which the call itself gives.
pub fn reads_sources(rule: &Rule) -> bool {
    rule.paths()
        .any(|path| path.is_state() && path.after(&["state", "host"]).is_none())
}

/// Where a request comes from.
#[derive(Clone, Copy)]
pub struct HostFacts<'a> {
    /// The id of the conversation, or at the gate the sender.
    pub session: &'a str,
    /// The top folder of the conversation's project, if it has one.
    pub project: Option<&'a Path>,
}

impl HostFacts<'_> {
    pub const LOCAL: HostFacts<'static> = HostFacts {
        session: LOCAL_SESSION,
        project: None,
    };

    /// The facts that the rule reads. `wall_clock` gives the time in the operator's zone, as seconds
    /// since 1970 began there. It is called only if needed, since finding the zone reads files.
    pub fn read_by(&self, rule: Option<&Rule>, wall_clock: impl FnOnce() -> f64) -> Object {
        let reads = |key| rule.is_some_and(|rule| rule.reads(&["state", "host", key]));
        let mut facts = Object::new();
        if reads("session") {
            facts.insert("session".to_owned(), to_raw(&self.session));
        }
        if let Some(project) = self.project.filter(|_| reads("project")) {
            facts.insert("project".to_owned(), to_raw(&as_judged(project)));
        }
        if reads("hour") || reads("weekday") {
            let seconds = wall_clock().floor();
            let hour = seconds.rem_euclid(DAY_SECONDS) / 3600.0;
            let day = seconds.div_euclid(DAY_SECONDS).rem_euclid(7.0);
            facts.insert("hour".to_owned(), to_raw(&hour));
            facts.insert("weekday".to_owned(), to_raw(&WEEKDAYS[day as usize]));
        }
        facts
    }
}
