//! Bindings to what a call does, whichever tool or program does it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Glob, HostGlob, PathGlob};

/// Something that a call does to a path or with a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Reads,
    /// Any change of a path, deleting included.
    Writes,
    /// Deleting a path, or moving it away.
    Deletes,
    /// Any request.
    Fetches,
    /// A request that carries data.
    Sends,
    /// Running code that a request has brought.
    RunsDownloaded,
}

impl Activity {
    pub const ALL: [Activity; 6] = [
        Activity::Reads,
        Activity::Writes,
        Activity::Deletes,
        Activity::Fetches,
        Activity::Sends,
        Activity::RunsDownloaded,
    ];

    /// How a policy spells it.
    pub fn keyword(self) -> &'static str {
        match self {
            Activity::Reads => "reads",
            Activity::Writes => "writes",
            Activity::Deletes => "deletes",
            Activity::Fetches => "fetches",
            Activity::Sends => "sends",
            Activity::RunsDownloaded => "runs downloaded",
        }
    }

    /// Whether its patterns are for paths. Those of the others are for hosts.
    pub fn is_on_paths(self) -> bool {
        match self {
            Activity::Reads | Activity::Writes | Activity::Deletes => true,
            Activity::Fetches | Activity::Sends | Activity::RunsDownloaded => false,
        }
    }

    /// The arguments that it fills, each with the name of its type.
    pub fn arguments(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Activity::Reads | Activity::Writes | Activity::Deletes => &[("path", "path")],
            Activity::Fetches | Activity::Sends => &[("host", "string"), ("url", "string")],
            Activity::RunsDownloaded => &[],
        }
    }

    /// Whether each call that does `other` does this too.
    pub fn includes(self, other: Activity) -> bool {
        use Activity::{Deletes, Fetches, Sends, Writes};
        self == other || matches!((self, other), (Writes, Deletes) | (Fetches, Sends))
    }

    /// Reads one of its patterns.
    pub fn pattern(self, text: &str) -> Result<Vec<Pattern>, String> {
        if self.is_on_paths() {
            let globs = PathGlob::parse_choices(text)?;
            Ok(globs.into_iter().map(Pattern::Path).collect())
        } else {
            Ok(vec![Pattern::Host(HostGlob::parse(text)?)])
        }
    }
}

/// One choice of a pattern of an [`Activity`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    Path(PathGlob),
    Host(HostGlob),
}

impl Pattern {
    pub fn path(&self) -> Option<&PathGlob> {
        match self {
            Pattern::Path(glob) => Some(glob),
            Pattern::Host(_) => None,
        }
    }

    pub fn host(&self) -> Option<&Glob> {
        match self {
            Pattern::Host(host) => Some(host.glob()),
            Pattern::Path(_) => None,
        }
    }

    /// Whether it matches all that `other` does. It may say no where the answer is yes.
    pub fn covers(&self, other: &Pattern) -> bool {
        match (self, other) {
            (Pattern::Path(wide), Pattern::Path(narrow)) => wide.covers(narrow),
            (Pattern::Host(wide), Pattern::Host(narrow)) => wide.covers(narrow),
            (Pattern::Path(_), Pattern::Host(_)) | (Pattern::Host(_), Pattern::Path(_)) => false,
        }
    }

    /// Whether something may match both. It may say yes where the answer is no.
    pub fn may_overlap(&self, other: &Pattern) -> bool {
        match (self, other) {
            (Pattern::Path(one), Pattern::Path(another)) => one.may_overlap(another),
            (Pattern::Host(_), Pattern::Host(_)) => self.covers(other) || other.covers(self),
            (Pattern::Path(_), Pattern::Host(_)) | (Pattern::Host(_), Pattern::Path(_)) => false,
        }
    }
}

/// A binding such as `reads "~/.ssh/**" except "**/*.pub"`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActivityBinding {
    pub kind: Activity,
    /// Globs of paths, or hosts. `runs downloaded` has none, and is for any host.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
}

impl ActivityBinding {
    /// Each choice of its patterns.
    pub fn included(&self) -> Result<Vec<Pattern>, String> {
        if self.kind == Activity::RunsDownloaded {
            return self.kind.pattern("*");
        }
        self.read(&self.patterns)
    }

    /// Each choice of the patterns after its `except`.
    pub fn excepted(&self) -> Result<Vec<Pattern>, String> {
        self.read(&self.except)
    }

    fn read(&self, texts: &[String]) -> Result<Vec<Pattern>, String> {
        let mut patterns = Vec::new();
        for text in texts {
            patterns.extend(self.kind.pattern(text)?);
        }
        Ok(patterns)
    }
}
