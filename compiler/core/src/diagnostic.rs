//! One kind of finding for the terminal, JSON, SARIF and the editor.

use std::collections::HashSet;

use serde_json::Value;
use skillguard_format::spelling::joined;

use crate::code::Code;
use crate::files::Location;

/// How bad a diagnostic is, from the least to the worst.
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

/// Something that the compiler or the audit has to say about one place in a file.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub at: Location,
    /// Other places that bear on it, each with a label.
    pub related: Vec<(Location, String)>,
    /// What the author can do about it.
    pub help: Vec<String>,
    /// Edits that would clear it, the best first.
    pub fixes: Vec<Fix>,
    pub counterexample: Option<Counterexample>,
}

/// A request that the policy allows and should not.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// What the request shows. It follows the word "it", as in "allows `guest` on a lease ...".
    pub sentence: String,
    pub request: Value,
    /// The requests that lead up to it. Each has the memory that the one before has left.
    pub earlier: Vec<Value>,
}

/// Edits that clear a diagnostic when they are applied together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    /// Whether `--fix` may apply it unasked, because it only makes the policy stricter.
    pub automatic: bool,
}

/// Puts `text` in place of what stands at `at`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub at: Location,
    pub text: String,
}

impl Fix {
    /// A fix that is applied only when the author picks it.
    pub(crate) fn new(title: impl Into<String>, edits: Vec<Edit>) -> Fix {
        Fix {
            title: title.into(),
            edits,
            automatic: false,
        }
    }

    /// Such a fix with one edit.
    pub(crate) fn replacing(title: impl Into<String>, at: Location, text: String) -> Fix {
        Fix::new(title, vec![Edit { at, text }])
    }

    /// Lets `--fix` apply it. It must not loosen the policy.
    #[must_use]
    pub(crate) fn automatic(mut self) -> Fix {
        self.automatic = true;
        self
    }
}

impl Diagnostic {
    /// A diagnostic with the code's usual severity.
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

    /// Points at another place too, if there is one.
    #[must_use]
    pub fn related(
        mut self,
        at: impl Into<Option<Location>>,
        label: impl Into<String>,
    ) -> Diagnostic {
        if let Some(at) = at.into() {
            self.related.push((at, label.into()));
        }
        self
    }

    #[must_use]
    pub(crate) fn fix(mut self, fix: Fix) -> Diagnostic {
        self.fixes.push(fix);
        self
    }

    #[must_use]
    pub(crate) fn without_fixes(mut self) -> Diagnostic {
        self.fixes.clear();
        self
    }

    /// Offers the candidate that is closest to `written`, as help and as a fix, or else lists the
    /// candidates. `spell` writes one as it would stand in the source.
    #[must_use]
    pub(crate) fn suggest<'c>(
        self,
        written: &str,
        candidates: impl IntoIterator<Item = &'c str>,
        spell: impl Fn(&str) -> String,
    ) -> Diagnostic {
        const MAX_LISTED: usize = 12;
        let candidates: Vec<&str> = candidates.into_iter().collect();
        if candidates.is_empty() {
            return self;
        }
        if let Some(closest) = closest(written, &candidates) {
            let text = spell(closest);
            let help = format!("did you mean `{text}`?");
            let fix = Fix::replacing(format!("Change to `{text}`"), self.at, text);
            return self.help(help).fix(fix);
        }
        let listed = candidates.iter().take(MAX_LISTED);
        let listed = joined(listed.map(|name| format!("`{}`", spell(name))), ", ");
        let more = if candidates.len() > MAX_LISTED {
            ", and more"
        } else {
            ""
        };
        self.help(format!("the choices are {listed}{more}"))
    }

    /// The message, the counterexample and the help, each on a new line.
    pub fn full_text(&self) -> String {
        let mut lines = vec![self.message.clone()];
        if let Some(example) = &self.counterexample {
            lines.push(format!("counterexample: it {}", example.sentence));
        }
        lines.extend(self.help.iter().map(|help| format!("help: {help}")));
        lines.join("\n")
    }
}

/// The candidate that `written` is most likely a typo of. Of two equally close, the first.
pub fn closest<'c>(written: &str, candidates: &[&'c str]) -> Option<&'c str> {
    /// The distance between two words takes quadratic time.
    const MAX_WORD_BYTES: usize = 100;
    if written.len() > MAX_WORD_BYTES {
        return None;
    }
    let lowercase = written.to_lowercase();
    let tolerance = (written.chars().count() / 3).max(1);
    let distance_to = |name: &str| strsim::osa_distance(&lowercase, &name.to_lowercase());
    let (distance, name) = candidates
        .iter()
        .filter(|name| name.len().abs_diff(written.len()) <= tolerance * 2)
        .map(|name| (distance_to(name), *name))
        .min_by_key(|(distance, _)| *distance)?;
    (distance <= tolerance).then_some(name)
}

/// The diagnostics so far. A guard is checked at each use, so one may be added many times, and is
/// kept once.
#[derive(Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    seen: HashSet<(Code, Location, String)>,
    /// How many errors were met, with repeats, so that a caller can tell whether a piece of work
    /// met any.
    pub errors: usize,
}

impl Report {
    pub fn add(&mut self, diagnostic: Diagnostic) {
        if diagnostic.severity == Severity::Error {
            self.count_error();
        }
        let key = (diagnostic.code, diagnostic.at, diagnostic.message.clone());
        if self.seen.insert(key) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Counts an error against the work in hand, where its cause has been reported before.
    pub fn count_error(&mut self) {
        self.errors += 1;
    }

    /// Reports, and gives up on the value that was being worked out.
    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.add(diagnostic);
        None
    }

    /// Whether any error was counted or reported.
    pub fn has_errors(&self) -> bool {
        let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
        self.errors > 0 || self.diagnostics.iter().any(is_error)
    }

    /// The diagnostics, in the order of their places.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics;
        diagnostics.sort_by_key(|diagnostic| (diagnostic.at.file, diagnostic.at.span.start));
        diagnostics
    }
}
