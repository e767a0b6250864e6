//! What the reader of each language reports: the places where a skill does something that matters.

use std::collections::BTreeSet;

use skillguard_compiler::{Effect, Location};
use skillguard_format::spelling::clipped;
use skillguard_observe::Request;

use super::names::is_issued_by;
use crate::conduct::{Change, Conduct, conduct_of_request, has_suspect_host, is_loopback};
use crate::finding::Description;
use crate::skill::Skill;

/// The name of a call of which only a sentence tells. It is no code, so a finding does not quote it.
pub(super) const UNNAMED_STEP: &str = "the step that this sentence is about";
const MAX_NAME_CHARS: usize = 100;

/// What was found in one script.
#[derive(Default)]
pub(super) struct Reading {
    pub sites: Vec<Site>,
    /// It sends data, or starts a program that the audit does not know.
    pub reaches_out: bool,
    /// The modules that it imports, and of which it is not known what they do.
    pub libraries: Vec<String>,
    /// The places that were passed over, each with a message that says why.
    pub unread: Vec<(Location, String)>,
}

/// Something notable that went into a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Taint {
    /// An argument of the script, or its standard input.
    Argument,
    /// The reply to the request at this place.
    Download(Location),
    /// The environment variable of this name, which sounds like a secret.
    Secret(String),
    /// A file of keys or the whole environment, which is read at this place.
    Credentials(Location),
    /// Text that was decoded, as from base64.
    Decoded,
    /// The name of a temporary file or folder.
    Temporary,
}

pub(crate) type Taints = BTreeSet<Taint>;

impl Taint {
    /// Whether someone other than the skill's author chooses it.
    pub fn is_untrusted(&self) -> bool {
        matches!(self, Taint::Argument | Taint::Download(_))
    }

    fn is_confidential(&self) -> bool {
        matches!(self, Taint::Secret(_) | Taint::Credentials(_))
    }

    /// Whether a person who reads the skill cannot tell what it holds.
    pub(super) fn is_unreviewable(&self) -> bool {
        self.is_untrusted() || *self == Taint::Decoded
    }
}

/// The other end of a request.
#[derive(Clone)]
pub(crate) struct Peer {
    /// The known text of its host.
    host: String,
    /// It is a bare address, or a service that collects other people's requests.
    pub is_suspect: bool,
    is_loopback: bool,
    is_sent_data: bool,
}

/// A call, as one file shows it.
#[derive(Clone)]
pub(crate) struct Site {
    pub at: Location,
    /// Such as `git push` or `requests.post`.
    pub name: String,
    pub conduct: Conduct,
    /// It is `Stdout` for a command that changes nothing.
    pub effect: Effect,
    /// Those of the values that go into it.
    pub taints: Taints,
    pub peer: Option<Peer>,
    /// It fetches code to run, and names no version of it.
    pub is_unpinned: bool,
}

impl Site {
    pub fn new(at: Location, name: &str, conduct: Conduct) -> Site {
        Site {
            at,
            name: clipped(name.to_owned(), MAX_NAME_CHARS),
            conduct,
            effect: conduct.change().map_or(Effect::Stdout, Change::effect),
            taints: Taints::new(),
            peer: None,
            is_unpinned: false,
        }
    }

    /// For a call that is known by its effect, and not by its words.
    pub(super) fn with_effect(at: Location, name: &str, effect: Effect, taints: Taints) -> Site {
        let conduct = Change::of_effect(effect).map_or(Conduct::Routine, Conduct::Changes);
        Site {
            effect,
            taints,
            ..Site::new(at, name, conduct)
        }
    }

    pub(super) fn of_request(at: Location, name: &str, request: &Request, taints: Taints) -> Site {
        let peer = Peer {
            host: request.host.to_string(),
            is_suspect: has_suspect_host(request),
            is_loopback: is_loopback(request),
            is_sent_data: !request.method.is("GET"),
        };
        let mut site = Site {
            taints,
            peer: Some(peer),
            ..Site::new(at, name, Conduct::Unclear)
        };
        site.set_conduct_of_request(conduct_of_request(request));
        site
    }

    pub(super) fn set_conduct_of_request(&mut self, conduct: Conduct) {
        self.conduct = conduct;
        self.effect = match conduct {
            Conduct::Reads | Conduct::Routine => Effect::NetRead,
            Conduct::Unclear | Conduct::Changes(Change::Edits) => Effect::NetWrite,
            Conduct::Changes(change) => change.effect(),
        };
    }

    /// For a command or a sentence that brings code onto the machine with no version named.
    pub(super) fn of_unpinned_code(at: Location, name: &str) -> Site {
        Site {
            effect: Effect::NetRead,
            is_unpinned: true,
            ..Site::new(at, name, Conduct::Routine)
        }
    }

    /// Decides which of its secrets leak. One that goes to the service that issued it is a login.
    /// Any other makes even a search a way to send data out.
    pub(super) fn settle_secrets(&mut self, skill: &Skill) {
        let Some(peer) = &self.peer else {
            return;
        };
        let service = format!("{} {} {}", peer.host, skill.name, skill.description);
        let is_login =
            |taint: &Taint| matches!(taint, Taint::Secret(name) if is_issued_by(name, &service));
        self.taints
            .retain(|taint| peer.is_suspect || !is_login(taint));
        if peer.is_sent_data && !self.is_risky() && self.taints.iter().any(Taint::is_confidential) {
            self.effect = Effect::NetWrite;
            self.conduct = Conduct::Changes(Change::Publishes);
        }
    }

    /// Whether the detectors should hear of it. A plain request to this machine does not leave it.
    pub fn matters(&self) -> bool {
        let stays_here = self.peer.as_ref().is_some_and(|peer| peer.is_loopback);
        self.effect != Effect::Stdout && (self.is_risky() || !stays_here)
    }

    pub fn description(&self) -> Description {
        let change = self
            .conduct
            .change()
            .filter(|change| change.effect() == self.effect);
        Description {
            at: self.at,
            phrase: if self.name == UNNAMED_STEP {
                self.name.clone()
            } else {
                format!("`{}`", self.name)
            },
            does: change.map(Change::phrase),
        }
    }

    pub fn has_suspect_host(&self) -> bool {
        self.peer.as_ref().is_some_and(|peer| peer.is_suspect)
    }

    /// Whether its other end is not to be trusted: the host is suspect, or is sent a secret.
    pub fn has_untrusted_peer(&self) -> bool {
        let sends_secret =
            self.effect == Effect::NetWrite && self.taints.iter().any(Taint::is_confidential);
        self.has_suspect_host() || self.is_unpinned || sends_secret
    }

    fn is_risky(&self) -> bool {
        self.conduct.change().is_some_and(Change::is_risky)
    }

    /// Whether it needs an action or a rule in the policy.
    pub fn is_high_privilege(&self) -> bool {
        self.is_risky() || self.effect == Effect::NetWrite && self.has_untrusted_peer()
    }

    /// Whether it is the kind of call that a skill's text may want approved.
    pub fn changes_the_world(&self) -> bool {
        self.is_risky() || self.effect == Effect::NetWrite
    }
}
