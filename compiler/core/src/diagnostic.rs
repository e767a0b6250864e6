//! One kind of finding for the terminal, JSON, SARIF and the editor.

use std::collections::HashSet;

use serde_json::Value;

use crate::code::Code;
use crate::files::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub at: Location,
    pub related: Vec<(Location, String)>,
    pub help: Vec<String>,
    /// The best comes first.
    pub fixes: Vec<Fix>,
    pub counterexample: Option<Counterexample>,
}

/// A request that the policy allows and should not.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub sentence: String,
    pub request: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    /// It only makes the policy stricter, so `--fix` may apply it unasked.
    pub automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub at: Location,
    pub text: String,
}

impl Diagnostic {
    pub fn new(code: Code, at: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            code,
            severity: code.severity(),
            message: message.into(),
            at,
            related: Vec::new(),
            help: Vec::new(),
            fixes: Vec::new(),
            counterexample: None,
        }
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help.push(help.into());
        self
    }

    #[must_use]
    pub fn related(
        mut self,
        at: impl Into<Option<Location>>,
        label: impl Into<String>,
    ) -> Diagnostic {
        self.related.extend(at.into().map(|at| (at, label.into())));
        self
    }

    /// Offers the candidate that is closest to `written`, spelled by `spell`, or else lists them.
    #[must_use]
    pub(crate) fn suggest<'c>(
        mut self,
        written: &str,
        candidates: impl IntoIterator<Item = &'c str>,
        spell: impl Fn(&str) -> String,
    ) -> Diagnostic {
        const LISTED: usize = 12;
        let candidates: Vec<&str> = candidates.into_iter().collect();
        if let Some(closest) = closest(written, &candidates) {
            let text = spell(closest);
            self.help.push(format!("did you mean `{text}`?"));
            let title = format!("Change to `{text}`");
            self.fixes.push(Fix {
                title,
                edits: vec![Edit { at: self.at, text }],
                automatic: false,
            });
        } else if !candidates.is_empty() {
            let listed: Vec<_> = candidates
                .iter()
                .take(LISTED)
                .map(|name| format!("`{}`", spell(name)))
                .collect();
            let more = if candidates.len() > LISTED {
                ", and more"
            } else {
                ""
            };
            self.help
                .push(format!("the choices are {}{more}", listed.join(", ")));
        }
        self
    }
}

/// The candidate that `written` is most likely a typo of.
pub fn closest<'c>(written: &str, candidates: &[&'c str]) -> Option<&'c str> {
    const LONGEST: usize = 100;
    let lowercase = written.to_lowercase();
    let tolerance = (written.chars().count() / 3).max(1);
    let comparable = |name: &&&str| {
        written.len() <= LONGEST && name.len().abs_diff(written.len()) <= tolerance * 2
    };
    let scored = candidates.iter().filter(comparable).map(|name| {
        (
            strsim::osa_distance(&lowercase, &name.to_lowercase()),
            *name,
        )
    });
    scored
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The findings so far. A guard is checked at each use, so the same one may come many times.
#[derive(Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    seen: HashSet<(Code, Location, String)>,
    /// Repeats included, so that a caller can tell whether a piece of work met any.
    pub errors: usize,
}

impl Report {
    pub fn add(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        if self
            .seen
            .insert((diagnostic.code, diagnostic.at, diagnostic.message.clone()))
        {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports, and gives up on the value that was being worked out.
    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.add(diagnostic);
        None
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics
            .sort_by_key(|diagnostic| (diagnostic.at.file, diagnostic.at.span.start));
        self.diagnostics
    }
}
