//! The audit of one skill, from its folder to its findings.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use skillguard_compiler::{
    Code, Diagnostic, FileId, Files, Location, Options, POLICY_FILE, Severity, Sources, analyze,
};
use skillguard_format::Policy;

use crate::facts::{self, Predicate, Program};
use crate::finding::{Description, Finding, one_for_each_place};
use crate::lift::Lifted;
use crate::model::{self, AskModel};
use crate::protection::Protections;
use crate::skill::{Skill, span_of};
use crate::{detect, gaps, translate};

/// Where the facts come from.
pub enum Lifter<'a> {
    /// They are lifted from the skill's files.
    BuiltIn,
    /// They are read from this file.
    Facts(&'a Path),
    /// The built-in lifter runs, and a model may add findings to its own.
    Model(&'a mut AskModel<'a>),
}

/// The result of auditing one skill.
pub struct Audit {
    /// The skill's name.
    pub name: String,
    /// The files that the findings point into. `FileId::MAIN` is SKILL.md.
    pub sources: Sources,
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    /// What was passed over, and errors that kept something from being audited.
    pub notes: Vec<Diagnostic>,
    /// The facts that the detectors ran on, in the fact language.
    pub facts: String,
}

/// The number of a skill's findings. A skill with a greater score should be looked at sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    pub errors: usize,
    pub warnings: usize,
}

/// Audits the skill in `folder`, whose text `files` gives.
///
/// It is an error if SKILL.md or the file of facts is missing.
pub fn audit(folder: &Path, files: &dyn Files, lifter: Lifter<'_>) -> Result<Audit, String> {
    let mut skill = Skill::read(folder, files)?;
    let policy = compile_policy(&mut skill, files);
    let policy = policy.as_ref();
    let (program, mut findings) = match lifter {
        Lifter::BuiltIn => audit_files(&mut skill, policy),
        Lifter::Facts(path) => audit_facts(&mut skill, policy, path, files)?,
        Lifter::Model(ask) => {
            let (program, mut findings) = audit_files(&mut skill, policy);
            add_findings_of_model(&mut skill, policy, ask, &mut findings);
            (program, findings)
        }
    };
    findings.sort_by_key(|finding| {
        let diagnostic = &finding.diagnostic;
        let line = skill.line_of(diagnostic.at);
        (line, Reverse(diagnostic.severity), diagnostic.code)
    });
    Ok(Audit {
        name: skill.name,
        sources: skill.sources,
        findings,
        notes: skill.notes,
        facts: program.to_string(),
    })
}

/// The skill's policy, if it has one that compiles. One that does not compile gets a note.
fn compile_policy(skill: &mut Skill, files: &dyn Files) -> Option<Policy> {
    let path = skill.folder.join(POLICY_FILE);
    if !files.is_file(&path) {
        return None;
    }
    if let Ok(analysis) = analyze(&path, files, &Options::default())
        && let Some(policy) = analysis.runnable_policy()
    {
        return Some(policy.clone());
    }
    let path = path.display();
    let message = format!("`{path}` does not compile, so it covers nothing");
    skill.note(Location::default(), message);
    None
}

/// The facts and the findings of the built-in lifter.
fn audit_files(skill: &mut Skill, policy: Option<&Policy>) -> (Program, Vec<Finding>) {
    let lifted = Lifted::of(skill);
    let protections = Protections::of(&lifted.calls, skill, policy);
    let translation = translate::to_facts(skill, &protections);
    let describe = |call: &str| translation.describe(call);
    let mut findings = detect::findings(&translation.program, &describe);
    findings.extend(gaps::by_binding(&protections));
    (translation.program, one_for_each_place(findings))
}

/// The facts in the file at `path`, and their findings. Facts that are not valid have none.
fn audit_facts(
    skill: &mut Skill,
    policy: Option<&Policy>,
    path: &Path,
    files: &dyn Files,
) -> Result<(Program, Vec<Finding>), String> {
    let text = files
        .read_text(path)
        .map_err(|why| format!("cannot read `{}`: {why}", path.display()))?;
    let file = skill.add_source(path, text);
    let (program, violations) = facts::read(&skill.sources[file].text, file);
    if !violations.is_empty() {
        for violation in violations {
            let error = Diagnostic::new(Code::BadFacts, violation.at, violation.message);
            skill.notes.push(error);
        }
        return Ok((program, Vec::new()));
    }
    let describe = |call: &str| {
        let at = quoted_place(&program, skill, call).or_else(|| declared_place(&program, call));
        Description::by_id(call, at.unwrap_or_default())
    };
    let mut findings = detect::findings(&program, &describe);
    findings.extend(gaps::by_action_name(&program, policy, &describe));
    Ok((program, findings))
}

/// A model often finds again what has been found, so it adds nothing to a line that has a finding.
fn add_findings_of_model(
    skill: &mut Skill,
    policy: Option<&Policy>,
    ask: &mut AskModel<'_>,
    findings: &mut Vec<Finding>,
) {
    let program = match model::lift(skill, ask) {
        Ok(program) => program,
        Err(why) => {
            let message = format!("the model's facts are left out: {why}");
            let error = Diagnostic::new(Code::BadFacts, Location::default(), message);
            skill.notes.push(error);
            return;
        }
    };
    let describe = |call: &str| {
        let at = quoted_place(&program, skill, call);
        Description::by_id(call, at.unwrap_or_default())
    };
    let mut proposed = detect::findings(&program, &describe);
    proposed.extend(gaps::by_action_name(&program, policy, &describe));

    let line = |finding: &Finding| skill.line_of(finding.diagnostic.at);
    let known: HashSet<_> = findings.iter().map(line).collect();
    proposed.retain(|finding| !known.contains(&line(finding)));
    findings.extend(one_for_each_place(proposed));
}

/// Where the words that the facts quote for `call` stand in the skill.
fn quoted_place(program: &Program, skill: &Skill, call: &str) -> Option<Location> {
    let of_calls = program.evidence(Predicate::Call);
    let of_effects = program.evidence(Predicate::CallEffect);
    of_calls
        .chain(of_effects)
        .filter(|fact| fact.arguments[0] == call)
        .find_map(|fact| skill.find(fact.quotation()?))
}

/// The line of the facts that declares `call`.
fn declared_place(program: &Program, call: &str) -> Option<Location> {
    let mut declarations = program.all(Predicate::Call);
    let declaration = declarations.find(|fact| fact.arguments[0] == call)?;
    Some(declaration.at)
}

impl Audit {
    pub fn score(&self) -> Score {
        let is_error = |finding: &&Finding| finding.diagnostic.severity == Severity::Error;
        let errors = self.findings.iter().filter(is_error).count();
        Score {
            errors,
            warnings: self.findings.len() - errors,
        }
    }

    /// The place in SKILL.md that stands for a finding, which may be in another file.
    ///
    /// It is the first of the finding's places that is in SKILL.md, or else where SKILL.md mentions
    /// the finding's file.
    pub fn place_in_skill_file(&self, finding: &Diagnostic) -> Location {
        let related = finding.related.iter().map(|(at, _)| *at);
        let mut places = [finding.at].into_iter().chain(related);
        if let Some(at) = places.find(|at| at.file == FileId::MAIN) {
            return at;
        }
        let path = &self.sources[finding.at.file].path;
        let file_name = path.file_name().and_then(|name| name.to_str());
        let skill_text = &self.sources[FileId::MAIN].text;
        let mention = span_of(skill_text, file_name.unwrap_or(""));
        FileId::MAIN.at(mention.unwrap_or_default())
    }
}
