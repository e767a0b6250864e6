//! What can a skill do that no policy covers? The skill is lifted to facts, and Datalog answers.
//! The method and the fact language are Semia's. Nothing of the skill is ever run.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod coverage;
mod detect;
mod draft;
mod facts;
mod lift;
mod model;
mod report;
mod skill;
mod validate;

use std::path::Path;

use skillguard_compiler::{
    Code, Diagnostic, FileId, Files, Location, Options, POLICY_FILE, Severity, Sources, analyze,
};
use skillguard_format::Policy;

use self::facts::Program;
use self::lift::Lifted;
pub use self::report::Finding;
use self::skill::Skill;
pub use self::skill::{find_skills, skill_file};

/// Where the facts come from.
pub enum Lifter<'a> {
    BuiltIn,
    Facts(&'a Path),
    /// The built-in lifter, and beside it a model that answers a prompt.
    Model(&'a mut dyn FnMut(&str) -> Result<String, String>),
}

pub struct Audit {
    pub name: String,
    /// `FileId::MAIN` is SKILL.md.
    pub sources: Sources,
    pub findings: Vec<Finding>,
    /// What was passed over, and errors that kept something from being audited.
    pub notes: Vec<Diagnostic>,
    /// In the fact language.
    pub facts: String,
}

/// The skill's policy, if it has one that compiles.
fn policy_of(skill: &mut Skill, files: &dyn Files) -> Option<Policy> {
    let path = skill.folder.join(POLICY_FILE);
    let analysis = files
        .is_file(&path)
        .then(|| analyze(&path, files, &Options::default()))?;
    let policy = analysis
        .ok()
        .and_then(|analysis| analysis.runnable_policy().cloned());
    if policy.is_none() {
        skill.note(
            Location::default(),
            format!(
                "`{}` does not compile, so it covers nothing",
                path.display()
            ),
        );
    }
    policy
}

/// `files` gives the text of the files in `folder`. It is an error if SKILL.md or the facts are missing.
pub fn audit(folder: &Path, files: &dyn Files, lifter: Lifter<'_>) -> Result<Audit, String> {
    let mut skill = Skill::read(folder, files)?;
    let policy = policy_of(&mut skill, files);
    let (mut findings, facts) = if let Lifter::Facts(path) = lifter {
        let file = skill.add(
            path,
            files
                .read(path)
                .map_err(|why| format!("cannot read `{}`: {why}", path.display()))?,
        );
        let (program, violations) = validate::read(&skill.sources[file].text, file);
        skill.notes.extend(
            violations
                .iter()
                .map(|(at, why)| Diagnostic::new(Code::BadFacts, *at, why)),
        );
        let findings = if violations.is_empty() {
            foreign_findings(&program, &skill, policy.as_ref())
        } else {
            Vec::new()
        };
        (findings, program.to_string())
    } else {
        let lifted = Lifted::of(&mut skill);
        let covered = coverage::Coverage::of(&lifted, &skill, policy.as_ref());
        let program = lifted.program(&skill, &covered);
        let mut findings = report::findings(&program, &|call| lifted.describe(call));
        findings.extend(covered.findings(&lifted));
        (findings, program.to_string())
    };
    if let Lifter::Model(ask) = lifter {
        match model::lift(&skill, ask) {
            Ok(program) => findings.extend(foreign_findings(&program, &skill, policy.as_ref())),
            Err(why) => skill.notes.push(Diagnostic::new(
                Code::BadFacts,
                Location::default(),
                format!("the model's facts are left out: {why}"),
            )),
        }
    }
    let line = |at: Location| (at.file, skill.sources[at.file].line_of(at.span.start));
    let mut seen = std::collections::HashSet::new();
    // Facts from a file keep every call apart. A model often finds again what has been found.
    findings.retain(|found| {
        seen.insert((found.diagnostic.code, line(found.diagnostic.at)))
            || !found.is_foreign
            || skill.has_added_file
    });
    findings.sort_by_key(|found| {
        (
            line(found.diagnostic.at),
            std::cmp::Reverse(found.diagnostic.severity),
            found.diagnostic.code,
        )
    });
    Ok(Audit {
        name: skill.name,
        sources: skill.sources,
        findings,
        notes: skill.notes,
        facts,
    })
}

/// For facts that others wrote. A call is placed by its quotation, where that stands in the skill.
fn foreign_findings(program: &Program, skill: &Skill, policy: Option<&Policy>) -> Vec<Finding> {
    let describe = |call: &str| {
        let quotations = ["call_evidence_text", "call_effect_evidence_text"]
            .into_iter()
            .flat_map(|name| program.all(name));
        let quoted = quotations
            .filter(|fact| fact.args[0] == call)
            .find_map(|fact| skill.find(fact.args.last()?));
        let declared = program
            .all("call")
            .find(|fact| fact.args[0] == call)
            .map(|fact| fact.at)
            .filter(|_| skill.has_added_file);
        (
            quoted.or(declared).unwrap_or_default(),
            format!("the call `{call}`"),
        )
    };
    let mut findings = report::findings(program, &describe);
    findings.extend(coverage::by_name(program, policy, &describe));
    findings
        .iter_mut()
        .for_each(|found| found.is_foreign = true);
    findings
}

impl Audit {
    /// Higher for a skill that should be looked at sooner.
    pub fn score(&self) -> (usize, usize) {
        let errors = self
            .findings
            .iter()
            .filter(|found| found.diagnostic.severity == Severity::Error)
            .count();
        (errors, self.findings.len() - errors)
    }

    /// The place in SKILL.md itself that stands for a finding: its own, its prose, or the mention of its file.
    pub fn place_in_skill_file(&self, found: &Diagnostic) -> Location {
        let mut places = [found.at]
            .into_iter()
            .chain(found.related.iter().map(|(at, _)| *at));
        let name = self.sources[found.at.file]
            .path
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or("");
        let mention = || {
            skill::span_of(&self.sources[FileId::MAIN].text, name).map(|span| FileId::MAIN.at(span))
        };
        places
            .find(|at| at.file == FileId::MAIN)
            .or_else(mention)
            .unwrap_or_default()
    }
}

/// A first policy for the skill in `folder`, with tests. It builds as it is.
pub fn draft(folder: &Path, files: &dyn Files) -> Result<String, String> {
    let mut skill = Skill::read(folder, files)?;
    let lifted = Lifted::of(&mut skill);
    Ok(draft::policy(&skill, &lifted, files))
}
