//! Passes the signals that end a program on to one that we have started. Whoever sends them knows only
//! our process.

use std::process::Child;

/// The signals that have come, from the moment that this is made.
#[cfg(unix)]
pub(crate) struct Signals(signal_hook::iterator::Signals);

#[cfg(unix)]
impl Signals {
    /// From now on they no longer end this process. It ends when the program has.
    pub fn catch() -> Result<Signals, String> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let caught = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP]);
        caught
            .map(Signals)
            .map_err(|error| format!("cannot catch signals: {error}"))
    }

    /// `after_each` is called once a signal has been passed on.
    pub fn pass_on_to(mut self, server: &Child, after_each: impl Fn() + Send + 'static) {
        use rustix::process::{Pid, Signal, kill_process};
        let server = Pid::from_child(server);
        std::thread::spawn(move || {
            for signal in self.0.forever().filter_map(Signal::from_named_raw) {
                // It may have ended already.
                kill_process(server, signal).ok();
                after_each();
            }
        });
    }

    /// Passes them to a process group, or to the `starter` of that while there is none yet.
    #[cfg(target_os = "linux")]
    pub fn pass_on_to_group(mut self, leader: Option<i32>, starter: &Child) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let leader = leader.and_then(Pid::from_raw);
        let starter = Pid::from_child(starter);
        std::thread::spawn(move || {
            for signal in self.0.forever().filter_map(Signal::from_named_raw) {
                if leader.is_none_or(|leader| kill_process_group(leader, signal).is_err()) {
                    kill_process(starter, signal).ok();
                }
            }
        });
    }
}

/// Other systems have no such signals.
#[cfg(not(unix))]
pub(crate) struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub fn catch() -> Result<Signals, String> {
        Ok(Signals)
    }

    pub fn pass_on_to(self, _: &Child, _: impl Fn()) {}
}
