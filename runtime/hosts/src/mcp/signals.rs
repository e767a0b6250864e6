//! Passes the signals that end a server on to it. A client sends them to the proxy, which is the only
//! process that it knows.

use std::process::Child;

/// The signals that have come, from the moment that this is made.
#[cfg(unix)]
pub(super) struct Signals(signal_hook::iterator::Signals);

#[cfg(unix)]
impl Signals {
    /// From now on they no longer end the proxy. It ends when the server has.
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
}

/// Other systems have no such signals.
#[cfg(not(unix))]
pub(super) struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub fn catch() -> Result<Signals, String> {
        Ok(Signals)
    }

    pub fn pass_on_to(self, _: &Child, _: impl Fn()) {}
}
