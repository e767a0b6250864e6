//! The one entry point, for the command line and the editor alike.

use std::path::Path;

use sha2::{Digest, Sha256};
use skillguard_format::Policy;
use skillguard_format::bundle::Action;
use skillguard_grammar::parse;

use crate::assertion::Assertion;
use crate::built_in::BuiltIn;
use crate::check::check;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::{Files, SourceFile, Sources, normalize};
use crate::guess::standing_guesses;
use crate::index::{Index, RuleSource};
use crate::lint::{ProofCache, Sample, lint, samples};
use crate::schema::{Loader, Schemas, Type};
use crate::testing::TestCase;
use crate::types::{Roots, Types};

/// What an analysis takes besides its files.
#[derive(Default)]
pub struct Options<'a> {
    /// The operator's values for `param`s, as typed on a command line.
    pub params: &'a [(String, String)],
    /// Earlier proofs, for a caller that analyses one policy again and again.
    pub cache: Option<&'a ProofCache>,
}

/// All that the compiler found out about a policy, whether or not it compiles.
pub struct Analysis {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    pub tests: Vec<TestCase>,
    /// For each line of an assertion, the positions of the actions that it names or matches.
    pub asserted_actions: Vec<Vec<usize>>,
    /// As much of the policy as compiled. It is for describing, never for deciding.
    pub outline: Policy,
    /// The file has no `skill` line and no action: it is only there to be imported.
    pub is_library: bool,
    schemas: Schemas,
    roots: Roots,
    /// There was no error before the proofs, so `outline` is the whole policy.
    compiled: bool,
}

/// Checks the policy at `path`. The error is why that one file could not be read.
pub fn analyze(path: &Path, files: &dyn Files, options: &Options<'_>) -> Result<Analysis, String> {
    let mut loader = load(path, files)?;
    let checked = check(&mut loader, options.params);
    let compiled = !loader.report.has_errors();
    if checked.top_level_compiled {
        for finding in lint(
            &checked,
            &loader.schemas,
            &loader.sources,
            options.cache,
            compiled,
        ) {
            loader.report.add(finding);
        }
    }
    for warning in standing_guesses(&loader.sources) {
        loader.report.add(warning);
    }
    let mut outline = checked.policy;
    outline.source_digest = digest(&loader.sources);
    Ok(Analysis {
        sources: loader.sources,
        diagnostics: loader.report.finish(),
        index: checked.index,
        tests: checked.tests,
        asserted_actions: checked.assertions.iter().map(Assertion::actions).collect(),
        outline,
        is_library: checked.is_library,
        schemas: loader.schemas,
        roots: checked.roots,
        compiled,
    })
}

/// An ordinary request for each rule of the policy at `path`. There are none unless it compiles,
/// but its proofs need not hold. The error is why that one file could not be read.
pub fn sample_requests(
    path: &Path,
    files: &dyn Files,
    options: &Options<'_>,
) -> Result<Vec<Sample>, String> {
    let mut loader = load(path, files)?;
    let checked = check(&mut loader, options.params);
    if loader.report.has_errors() {
        return Ok(Vec::new());
    }
    Ok(samples(&checked, &loader.schemas, &loader.sources))
}

/// A loader that has read and parsed the file at `path`.
fn load<'a>(path: &Path, files: &'a dyn Files) -> Result<Loader<'a>, String> {
    let path = normalize(path);
    let text = match BuiltIn::at(&path) {
        Some(built_in) => built_in.source.to_owned(),
        None => files.read_text(&path).map_err(|why| why.to_string())?,
    };
    let mut loader = Loader::new(files);
    let syntax = parse(&text);
    loader.sources.add(SourceFile::new(path, text, syntax));
    Ok(loader)
}

impl Analysis {
    /// The policy, if there is no error at all.
    pub fn policy(&self) -> Option<&Policy> {
        if self.count(Severity::Error) > 0 {
            return None;
        }
        self.runnable_policy()
    }

    /// The same policy, without the rest. The syntax and the index take more memory than it does.
    pub fn into_policy(self) -> Option<Policy> {
        self.policy().is_some().then_some(self.outline)
    }

    /// The policy if all of it compiled, even when it is proved unsafe. Tests and comparisons need
    /// only that it has a meaning.
    pub fn runnable_policy(&self) -> Option<&Policy> {
        (self.compiled && !self.is_library).then_some(&self.outline)
    }

    /// The actions of the outline, each with where it was written.
    pub fn actions(&self) -> impl Iterator<Item = (&Action, &RuleSource)> {
        self.outline.actions.iter().zip(&self.index.actions)
    }

    /// How many diagnostics have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == severity)
            .count()
    }

    /// The code of each diagnostic.
    pub fn codes(&self) -> Vec<Code> {
        self.diagnostics
            .iter()
            .map(|diagnostic| diagnostic.code)
            .collect()
    }

    /// The types of paths, in a rule whose arguments have the type `args`.
    pub fn types<'a>(&'a self, args: Option<&'a Type>) -> Types<'a> {
        Types {
            schemas: &self.schemas,
            roots: &self.roots,
            args,
        }
    }
}

/// A digest of the files' texts. It leaves out their names and the form of their line ends, so that
/// every checkout of a skill gives the same one.
fn digest(sources: &Sources) -> String {
    let mut hash = Sha256::new();
    for (_, file) in sources.iter() {
        let text = file.text.replace("\r\n", "\n");
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    format!("sha256:{:x}", hash.finalize())
}
