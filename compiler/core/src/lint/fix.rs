//! Edits that add, replace and remove clauses.

use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::spelling::constant;
use skillguard_grammar::ast::Span;
use skillguard_grammar::escape_misleading;

use super::LintedRule;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::files::{Location, SourceFile, Sources};
use crate::guess::marked;
use crate::index::SymbolKind;
use crate::prove::Proof;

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

/// A condition that a fix would require.
pub(super) struct Addition {
    pub condition: Condition,
    /// The text of the value or path in it that the compiler had to guess.
    pub guess: Option<String>,
}

impl Addition {
    /// A condition that follows from the policy and its schema.
    pub fn certain(condition: Condition) -> Addition {
        Addition {
            condition,
            guess: None,
        }
    }

    /// What the title of a fix says of its guess. It is empty if there is none.
    pub fn remark(&self) -> String {
        let remark = |guess| format!(" ({} is a guess)", escape_misleading(guess));
        self.guess.as_deref().map(remark).unwrap_or_default()
    }
}

/// How to clear a finding by requiring more.
pub(super) struct Remedy {
    /// The title of the fix.
    pub title: &'static str,
    /// What to require, if the schema has the fields for it.
    pub additions: Option<Vec<Addition>>,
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

/// The edit that adds lines at the end of a block.
pub(super) fn append_edit(sources: &Sources, block: Location, lines: &[String]) -> Edit {
    let file = &sources[block.file];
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

impl LintedRule<'_> {
    /// A fix that adds lines at the end of the rule's block.
    pub fn appending(&self, title: &str, lines: &[String]) -> Fix {
        Fix::new(
            title,
            vec![append_edit(self.sources, self.source.block, lines)],
        )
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

    /// The line that requires an addition, with a comment if it has a guess.
    pub fn line_for(&self, added: &Addition) -> String {
        let line = self.require_line(&added.condition);
        match &added.guess {
            Some(guess) => marked(&line, &escape_misleading(guess)),
            None => line,
        }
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
    pub fn pin(&mut self, path: &Path, fallback: &str) -> Proof<Option<Addition>> {
        for (value, is_guess) in self.survey.trusted_values(path, fallback) {
            let guess = is_guess.then(|| constant(&value));
            let condition = compare(path, Operator::Eq, Term::Value(value));
            let test = self.lowering.condition(&condition);
            if self.allows(&test)? {
                return Ok(Some(Addition { condition, guess }));
            }
        }
        Ok(None)
    }

    /// Reports a finding with two more ways out: the remedy if some request can meet it, and a
    /// person's approval. `--fix` takes the first way that there is.
    pub fn report_with_remedy(&mut self, mut finding: Diagnostic, remedy: Remedy) -> Proof<()> {
        let or = if finding.fixes.is_empty() { "" } else { "or " };
        match remedy.additions {
            Some(additions) if self.can_also_require(&additions)? => {
                let lines: Vec<_> = additions
                    .iter()
                    .map(|added| self.require_line(&added.condition))
                    .collect();
                let help = match lines.as_slice() {
                    [only] => format!("{or}add `{only}`"),
                    several => format!("{or}add\n  {}", several.join("\n  ")),
                };
                let requiring = self.requiring(remedy.title, &additions)?;
                finding = finding.help(help).fix(requiring);
            }
            _ => finding = finding.help(format!("{or}{}", remedy.fallback_help)),
        }
        finding = finding.fix(self.confirming()).help(OR_CONFIRM);
        finding.fixes[0].automatic = true;
        self.report(finding);
        Ok(())
    }

    pub fn can_also_require(&mut self, additions: &[Addition]) -> Proof<bool> {
        let conditions = additions.iter().map(|added| added.condition.clone());
        let test = self
            .lowering
            .condition(&Condition::And(conditions.collect()));
        self.allows(&test)
    }

    /// The fix that requires each addition. One that makes a clause redundant takes its place, unless
    /// it has a guess, which needs a line of its own for its comment.
    pub fn requiring(&mut self, title: &str, additions: &[Addition]) -> Proof<Fix> {
        let mut title = title.to_owned();
        let mut edits = Vec::new();
        let mut new_lines = Vec::new();
        for added in additions {
            title += &added.remark();
            if added.guess.is_none()
                && let Some(at) = self.weaker_condition(&added.condition, &edits)?
            {
                let text = self.spelled(&added.condition);
                edits.push(Edit { at, text });
            } else {
                new_lines.push(self.line_for(added));
            }
        }
        if !new_lines.is_empty() {
            edits.push(append_edit(self.sources, self.source.block, &new_lines));
        }
        Ok(Fix::new(title, edits))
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
            // A clause with no label is named after its first path, and tests may expect that name.
            let keeps_its_id = clause.check.paths().first() == paths.first();
            let is_replaceable = matches!(clause.check, Check::Require(_))
                && self.is_only_user_of(source)
                && keeps_its_id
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
