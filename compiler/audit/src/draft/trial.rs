//! The draft so far, compiled, so that commands can be tried on it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_compiler::testing::judge_command;
use skillguard_compiler::{Files, Options, Overlay, Severity, analyze, normalize};
use skillguard_format::{Policy, Verdict};
use skillguard_grammar::escape_misleading;
use skillguard_judge::PreparedPolicy;

pub(super) struct Trial<'a> {
    /// Where the policy will stand.
    path: PathBuf,
    files: &'a dyn Files,
    /// Its `skill` line.
    heading: &'a str,
    body: String,
    policy: Option<Policy>,
}

impl<'a> Trial<'a> {
    pub fn new(path: PathBuf, files: &'a dyn Files, heading: &'a str) -> Trial<'a> {
        Trial {
            path,
            files,
            heading,
            body: String::new(),
            policy: None,
        }
    }

    /// The declarations that were kept.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// Adds a group of declarations. A name from the skill may not be valid in a policy, so one that
    /// does not build is left out. Its commands then pass, and the tests say so.
    pub fn add(&mut self, declarations: Vec<String>) {
        let length = self.body.len();
        self.add_those_that_build(&declarations);
        if self.body.len() > length {
            self.body.push('\n');
        }
    }

    fn add_those_that_build(&mut self, declarations: &[String]) {
        if declarations.is_empty() {
            return;
        }
        let body = format!("{}{}\n", self.body, declarations.join("\n"));
        if let Some(policy) = self.compile(&body) {
            self.policy = Some(policy);
            self.body = body;
        } else if declarations.len() > 1 {
            let (first, second) = declarations.split_at(declarations.len() / 2);
            self.add_those_that_build(first);
            self.add_those_that_build(second);
        }
    }

    /// The policy, if it builds with no error and no warning.
    fn compile(&self, body: &str) -> Option<Policy> {
        let text = escape_misleading(&format!("{}{body}", self.heading));
        let texts = BTreeMap::from([(normalize(&self.path), text)]);
        let overlay = Overlay {
            texts: &texts,
            below: self.files,
        };
        let analysis = analyze(&self.path, &overlay, &Options::default()).ok()?;
        analysis
            .policy()
            .filter(|_| analysis.count(Severity::Warning) == 0)
            .cloned()
    }

    /// The verdict that a test's `call` would get.
    pub fn verdict(&self, command: &str) -> Verdict {
        let empty = Policy::default();
        let policy = PreparedPolicy::borrowed(self.policy.as_ref().unwrap_or(&empty));
        match judge_command(&policy, command) {
            Ok(judged) => judged.verdict.unwrap_or(Verdict::Allow),
            Err(_) => Verdict::Deny,
        }
    }
}
