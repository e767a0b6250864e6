//! The edit of a policy that would let a refused call through. An edit is named only once the policy
//! has been seen to compile with it.

use skillguard_compiler::report::cite;
use skillguard_compiler::{BuiltIn, FileId, Location};
use skillguard_format::binding::{Binding, ProgramRule, ShortRule};
use skillguard_format::bundle::Clause;
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::Item;
use skillguard_hosts::operator::store::LogEntry;

use super::cause::Refuser;
use super::steps::shell_word;
use crate::operator::source::analyze_edited;

const ASKS_THEN: &str =
    "\nNo pattern spells just this call, so each such call then asks for your yes.";

impl Refuser {
    /// The step of putting `text` in place of what stands at `at`, if the policy compiles then.
    fn edit(&self, at: Location, text: &str) -> Option<String> {
        let analysis = self.analysis.as_ref()?;
        let file = &analysis.sources[at.file];
        let mut edited = file.text.clone();
        edited.replace_range(at.span.start..at.span.end, text);
        let tried = analyze_edited(&self.skill.enabled, Some((&file.path, &edited))).ok()?;
        tried
            .policy()
            .filter(|_| BuiltIn::at(&file.path).is_none())?;
        let place = cite(&analysis.sources, at);
        let change = match text {
            "" => format!("remove what stands at {place}"),
            _ => format!("at {place}, write: {text}"),
        };
        Some(format!("{change}\nthen run: {}", self.enable("--accept")))
    }

    /// Removes the clause. If a proof needs it, the clause asks a person instead.
    pub fn edit_of_clause(&self, clause: &Clause, at: Location) -> Option<String> {
        self.edit(at, "").or_else(|| {
            let written = self.analysis.as_ref()?.sources.text(at);
            let ending = format!("else {}", clause.otherwise.verdict().name());
            let start = written
                .rsplit_once(&ending)
                .map_or(written, |(start, _)| start);
            let start = Vec::from_iter(start.split_whitespace()).join(" ");
            let step = self.edit(at, &format!("{start} else confirm"))?;
            Some(format!(
                "{step}\nA proof needs this clause, so the call then asks for your yes."
            ))
        })
    }

    /// Gives the rule an exception for this call. If no pattern spells just this call, the rule asks.
    pub fn edit_of_rule(&self, rule: &ShortRule, at: Location, entry: &LogEntry) -> Option<String> {
        let analysis = self.analysis.as_ref()?;
        if BuiltIn::at(&analysis.sources[at.file].path).is_some() {
            return self.without_built_in_rule(&rule.id);
        }
        let with_exception = entry.details.exception.as_ref().and_then(|pattern| {
            let mut items = analysis.sources[at.file].syntax.items.iter();
            let Item::ShortRule(written) = &items.find(|item| item.span == at.span)?.node else {
                return None;
            };
            let end = written.binding.span.end;
            let whole = analysis.sources.text(at);
            let (start, rest) = whole.split_at(end - at.span.start);
            let text = format!(
                "{start}{}{rest}",
                added_exception(Binding::except(&rule.binding), pattern)
            );
            self.edit(at, &joined(text.lines().map(str::trim), " "))
        });
        with_exception.or_else(|| {
            let (_verdict, rest) = analysis.sources.text(at).split_once(char::is_whitespace)?;
            let rest = joined(rest.lines().map(str::trim), " ");
            Some(self.edit(at, &format!("confirm {rest}"))? + ASKS_THEN)
        })
    }

    /// A built-in policy that is enabled by itself has no import to edit, so it gives way to a policy of
    /// the operator's own.
    fn without_built_in_rule(&self, label: &str) -> Option<String> {
        let step = if BuiltIn::at(&self.skill.enabled.source).is_some() {
            self.own_policy_without(label)
        } else {
            self.imports_without(label)?
        };
        Some(format!(
            "{step}\nThat drops each rule with the label `{label}`."
        ))
    }

    /// The commands that write and enable a policy which imports this one without the label.
    fn own_policy_without(&self, label: &str) -> String {
        let name = &self.skill.name;
        let own = name.replace("std/", "my-");
        let policy = format!(
            "skill {} import {} except {label}",
            quoted(&own),
            quoted(name)
        );
        let mut projects =
            Vec::from_iter(
                self.skill.enabled.projects.iter().map(|project| {
                    format!(" --project {}", shell_word(&project.to_string_lossy()))
                }),
            );
        if projects.is_empty() {
            projects.push(String::new());
        }
        let hosts = joined(&self.skill.enabled.hosts, ",");
        let hosts = if hosts.is_empty() { "none" } else { &hosts };
        let enable =
            |project: &String| format!("skillc enable {own}.skillguard --host {hosts}{project}");
        let enable = joined(projects.iter().map(enable), " && ");
        format!(
            "echo {} > {own}.skillguard && {enable} && skillc disable {name}",
            shell_word(&policy)
        )
    }

    /// Drops a label from each import of the policy's main file that has it.
    fn imports_without(&self, label: &str) -> Option<String> {
        let analysis = self.analysis.as_ref()?;
        let edits = analysis.sources[FileId::MAIN]
            .syntax
            .items
            .iter()
            .filter_map(|item| {
                let Item::Import { except, .. } = &item.node else {
                    return None;
                };
                let at = FileId::MAIN.at(item.span);
                let joint = joint_after(except);
                self.edit(at, &format!("{}{joint}{label}", analysis.sources.text(at)))
            });
        let edits = joined(edits, "\n");
        (!edits.is_empty()).then_some(edits)
    }

    /// Gives the `program` line an exception for this call, or else has it ask.
    pub fn edit_of_program(
        &self,
        rule: &ProgramRule,
        at: Location,
        entry: &LogEntry,
    ) -> Option<String> {
        let items = &self.analysis.as_ref()?.sources[at.file].syntax.items;
        let item = items.iter().find(|item| item.span.touches(at.span.start))?;
        let statements = item
            .node
            .body()
            .into_iter()
            .flat_map(|body| &body.statements);
        let inner = statements
            .map(|entry| entry.span)
            .find(|span| span.touches(at.span.start));
        let line = at.file.at(inner.unwrap_or(item.span));
        let with_exception = entry.details.exception.as_ref().and_then(|pattern| {
            self.edit(
                line,
                &format!("{rule}{}", added_exception(&rule.except, pattern)),
            )
        });
        with_exception.or_else(|| {
            let asking = rule.to_string().replacen(" else deny", " else confirm", 1);
            Some(self.edit(line, &asking)? + ASKS_THEN)
        })
    }
}

/// The text that adds a pattern after a binding or a `program` line that has these exceptions so far.
fn added_exception(so_far: &[String], pattern: &str) -> String {
    format!("{}{}", joint_after(so_far), quoted(pattern))
}

/// What goes before one more exception.
fn joint_after<T>(so_far: &[T]) -> &'static str {
    if so_far.is_empty() { " except " } else { ", " }
}
