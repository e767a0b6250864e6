//! The one entry point, for the command line and the editor alike.

use std::path::Path;

use sha2::{Digest, Sha256};
use skillguard_format::Policy;
use skillguard_grammar::parse;

use crate::check::{Checked, check};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::{Files, SourceFile, Sources, normalize};
use crate::index::Index;
use crate::lint::{ProofCache, lint};
use crate::schema::{Loader, Schemas, Type};
use crate::testing::TestCase;
use crate::types::{Roots, Types};

#[derive(Default)]
pub struct Options<'a> {
    /// The operator's values for `param`s, as typed on a command line.
    pub params: &'a [(String, String)],
    pub cache: Option<&'a ProofCache>,
}

pub struct Analysis {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    pub tests: Vec<TestCase>,
    /// As much of the policy as compiled. It is for describing, never for deciding.
    pub outline: Policy,
    /// The file is only there to be imported.
    pub is_library: bool,
    schemas: Schemas,
    roots: Roots,
    compiled: bool,
}

/// Checks the policy at `path`. The error is why that one file could not be read.
pub fn analyze(path: &Path, files: &dyn Files, options: &Options<'_>) -> Result<Analysis, String> {
    let path = normalize(path);
    let text = files.read_text(&path).map_err(|why| why.to_string())?;
    let mut loader = Loader::new(files);
    let syntax = parse(&text);
    loader.sources.add(SourceFile::new(path, text, syntax));
    let checked = check(&mut loader, options.params);
    let compiled = loader.report.errors == 0 && !loader.report.has_errors();
    if checked.top_level_compiled {
        lint(&checked, &loader.schemas, &loader.sources, options.cache)
            .into_iter()
            .for_each(|finding| loader.report.add(finding));
    }
    let Checked {
        mut policy,
        roots,
        index,
        tests,
        is_library,
        ..
    } = checked;
    policy.source_digest = digest(&loader.sources);
    let Loader {
        sources,
        schemas,
        report,
        ..
    } = loader;
    Ok(Analysis {
        sources,
        diagnostics: report.finish(),
        index,
        tests,
        outline: policy,
        is_library,
        schemas,
        roots,
        compiled,
    })
}

impl Analysis {
    /// The policy, if there is no error at all.
    pub fn policy(&self) -> Option<&Policy> {
        self.runnable_policy()
            .filter(|_| self.count(Severity::Error) == 0)
    }

    /// The policy if it means something, even when that is proved unsafe: for tests and comparisons.
    pub fn runnable_policy(&self) -> Option<&Policy> {
        (self.compiled && !self.is_library).then_some(&self.outline)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == severity)
            .count()
    }

    pub fn codes(&self) -> Vec<Code> {
        self.diagnostics
            .iter()
            .map(|diagnostic| diagnostic.code)
            .collect()
    }

    pub fn types<'a>(&'a self, args: Option<&'a Type>) -> Types<'a> {
        Types {
            schemas: &self.schemas,
            roots: &self.roots,
            args,
        }
    }
}

/// Leaves out names and line ends, so that every checkout of a skill gives the same digest.
fn digest(sources: &Sources) -> String {
    let mut hash = Sha256::new();
    for (_, file) in sources.iter() {
        let text = file.text.replace("\r\n", "\n");
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    format!("sha256:{:x}", hash.finalize())
}
