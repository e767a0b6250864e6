//! Edits that add, replace and remove clauses.

use skillguard_format::bundle::{Check, Otherwise};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Span;
use skillguard_grammar::escape_misleading;

use super::LintedRule;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::files::{Location, SourceFile};
use crate::index::SymbolKind;
use crate::prove::Proof;

/// What a fix writes when neither the policy nor the schema names an issuer.
pub(super) const PLACEHOLDER_ISSUER: &str = "root_agent";
/// What it writes when neither names a source of evidence.
pub(super) const PLACEHOLDER_SOURCE: &str = "trusted_sensor";

/// The last help of a finding that a person's approval would clear.
pub(super) const OR_CONFIRM: &str = "or have a person approve each call, with `confirm \"why\"`";

/// The condition `path op right`.
pub(super) fn compare(path: &Path, op: Operator, right: Term) -> Condition {
    Condition::Compare {
        left: Term::Path(path.clone()),
        op,
        right,
    }
}

/// How to clear a finding by requiring more.
pub(super) struct Remedy {
    /// The title of the fix.
    pub title: &'static str,
    /// The conditions to require, if the schema has the fields for them.
    pub conditions: Option<Vec<Condition>>,
    /// The help to give if there are none, or if no request could meet them.
    pub fallback_help: &'static str,
}

/// The white space before `offset`, if there is nothing else before it on its line.
fn indent_at(file: &SourceFile, offset: usize) -> Option<&str> {
    let before = file.before(offset);
    before.trim().is_empty().then_some(before)
}

/// The indent of the first statement in a block, or the usual one.
fn indent_of_block(file: &SourceFile, block: Span) -> &str {
    let inside = Span::new(block.start + 1, block.end.saturating_sub(1));
    let first_token = file.lexemes_in(inside).first();
    first_token
        .and_then(|token| indent_at(file, token.span.start))
        .unwrap_or("  ")
}

impl LintedRule<'_> {
    /// A fix that adds lines at the end of the rule's block.
    pub fn appending(&self, title: &str, lines: &[String]) -> Fix {
        Fix::new(title, vec![self.append_edit(lines)])
    }

    fn append_edit(&self, lines: &[String]) -> Edit {
        let block = self.source.block;
        let file = &self.sources[block.file];
        let indent = indent_of_block(file, block.span);
        let line_break = file.line_break();
        let mut text = String::new();
        for line in lines {
            text += &format!("{indent}{line}{line_break}");
        }
        let closing_brace = block.span.end.saturating_sub(1);
        let span = match indent_at(file, closing_brace) {
            Some(brace_indent) => {
                let line_start = closing_brace - brace_indent.len();
                Span::new(line_start, line_start)
            }
            None => {
                // The brace shares its line, so a line break takes the place of the space before
                // it.
                text.insert_str(0, line_break);
                let content = Span::new(0, closing_brace).of(&file.text).trim_end();
                Span::new(content.len(), closing_brace)
            }
        };
        Edit {
            at: block.file.at(span),
            text,
        }
    }

    /// A fix that removes a statement, and its line if nothing else is on it.
    pub fn removing(&self, title: &str, at: Location) -> Fix {
        let file = &self.sources[at.file];
        let last_line = file.line(file.line_of(at.span.end)).unwrap_or(at.span);
        let after = Span::new(at.span.end, last_line.end).of(&file.text);
        let mut span = at.span;
        if let Some(indent) = indent_at(file, at.span.start)
            && after.trim().is_empty()
        {
            span = Span::new(at.span.start - indent.len(), last_line.end);
        }
        Fix::replacing(title, at.file.at(span), String::new())
    }

    /// A fix that has a person approve each call.
    pub fn confirming(&self) -> Fix {
        let line = "confirm \"a person must approve this\"".to_owned();
        self.appending("Ask for confirmation", &[line])
    }

    /// The condition as an author would write it in this rule.
    pub fn spelled(&self, condition: &Condition) -> String {
        if let Condition::Compare {
            left,
            op: Operator::Includes,
            right: Term::Value(name),
        } = condition
            && self.action.is_some_and(|action| *name == *action.name)
        {
            return format!("{left} includes action");
        }
        // Where no arguments are declared, `args.x` has to be written as its whole path.
        if self.source.args.is_none() {
            return escape_misleading(&format!("{condition:#}"));
        }
        escape_misleading(&condition.to_string())
    }

    fn require_line(&self, condition: &Condition) -> String {
        format!("require {}", self.spelled(condition))
    }

    /// Whether writing this text anew would lose nothing: it has no comment, and names no constant.
    pub fn can_rewrite(&self, at: Location) -> bool {
        let file = &self.sources[at.file];
        let occurrences = &self.survey.checked.index.occurrences;
        let names_constant = file.lexemes_in(at.span).iter().any(|lexeme| {
            let occurrence = occurrences.get(&at.file.at(lexeme.span));
            occurrence.is_some_and(|found| found.kind == SymbolKind::Constant)
        });
        let mut comments = file.syntax.comments.iter();
        let has_comment =
            comments.any(|comment| (at.span.start..at.span.end).contains(&comment.start));
        !names_constant && !has_comment
    }

    /// A condition that pins `path` to a trusted value, and still lets some request through.
    /// `fallback` is the value if neither the policy nor the schema suggests one.
    pub fn pin(&mut self, path: &Path, fallback: &str) -> Proof<Option<Condition>> {
        for value in self.survey.trusted_values(path, fallback) {
            let pinned = compare(path, Operator::Eq, Term::Value(value));
            let test = self.lowering.condition(&pinned);
            if self.allows(&test)? {
                return Ok(Some(pinned));
            }
        }
        Ok(None)
    }

    /// Reports a finding with its two ways out: the remedy, and a person's approval. `--fix` takes
    /// the remedy if some request can meet it, and otherwise the approval.
    pub fn report_with_remedy(&mut self, finding: Diagnostic, remedy: Remedy) -> Proof<()> {
        let finding = match remedy.conditions {
            Some(conditions) if self.can_also_require(&conditions)? => {
                let lines: Vec<_> = conditions
                    .iter()
                    .map(|added| self.require_line(added))
                    .collect();
                let help = match lines.as_slice() {
                    [only] => format!("add `{only}`"),
                    several => format!("add\n  {}", several.join("\n  ")),
                };
                let title = match self.placeholder_in(&lines) {
                    Some(name) => format!("{} (replace the stand-in {name})", remedy.title),
                    None => remedy.title.to_owned(),
                };
                let requiring = Fix::new(title, self.require_edits(&conditions)?);
                finding
                    .help(help)
                    .fix(requiring.automatic())
                    .fix(self.confirming())
            }
            _ => finding
                .help(remedy.fallback_help)
                .fix(self.confirming().automatic()),
        };
        self.report(finding.help(OR_CONFIRM));
        Ok(())
    }

    fn can_also_require(&mut self, conditions: &[Condition]) -> Proof<bool> {
        let test = self
            .lowering
            .condition(&Condition::And(conditions.to_vec()));
        self.allows(&test)
    }

    /// The placeholder that the lines use, in quotes, unless the author uses that name too.
    fn placeholder_in(&self, lines: &[String]) -> Option<String> {
        let placeholders = [PLACEHOLDER_ISSUER, PLACEHOLDER_SOURCE].map(quoted);
        placeholders.into_iter().find(|name| {
            let is_used = lines.iter().any(|line| line.contains(name));
            is_used
                && !self
                    .sources
                    .iter()
                    .any(|(_, file)| file.text.contains(name))
        })
    }

    /// The edits that require each condition. One that makes a clause redundant takes its place.
    fn require_edits(&mut self, conditions: &[Condition]) -> Proof<Vec<Edit>> {
        let mut edits = Vec::new();
        let mut new_lines = Vec::new();
        for condition in conditions {
            match self.weaker_condition(condition, &edits)? {
                Some(at) => edits.push(Edit {
                    at,
                    text: self.spelled(condition),
                }),
                None => new_lines.push(self.require_line(condition)),
            }
        }
        if !new_lines.is_empty() {
            edits.push(self.append_edit(&new_lines));
        }
        Ok(edits)
    }

    /// The condition of a `require` that `stronger` implies and can replace. `edits` has those that
    /// are being replaced already.
    fn weaker_condition(
        &mut self,
        stronger: &Condition,
        edits: &[Edit],
    ) -> Proof<Option<Location>> {
        let holds = self.lowering.condition(stronger);
        let paths = stronger.paths();
        for (position, (clause, source)) in self.clauses().enumerate() {
            let Some(at) = source.condition else {
                continue;
            };
            let is_replaceable = matches!(clause.check, Check::Require(_))
                && clause.otherwise == Otherwise::Deny
                && self.is_only_user_of(source)
                && clause.check.paths().iter().any(|path| paths.contains(path))
                && self.can_rewrite(at)
                && edits.iter().all(|edit| edit.at != at);
            if !is_replaceable {
                continue;
            }
            let clause_fails = !self.tests.clauses[position].passes();
            if !self.possible(&[&holds, &clause_fails])? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}
