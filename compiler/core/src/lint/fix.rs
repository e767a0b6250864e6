//! Edits that add, replace and remove clauses.

use serde_json::Value;
use skillguard_format::bundle::{Check, Otherwise};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Span;

use super::Examination;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::files::{Location, Sources};
use crate::index::{RuleSource, SymbolKind};
use crate::prove::Proof;

/// What a fix writes when neither the policy nor the schema names an issuer or a source.
const STAND_INS: [&str; 2] = ["root_agent", "trusted_sensor"];

pub(super) fn compare(path: &Path, op: Operator, right: Term) -> Condition {
    Condition::Compare {
        left: Term::Path(path.clone()),
        op,
        right,
    }
}

/// Adds lines at the end of a rule's block.
pub(super) fn appended(
    title: &str,
    sources: &Sources,
    rule: &RuleSource,
    lines: &[String],
    automatic: bool,
) -> Fix {
    let (file, block) = (&sources[rule.block.file], rule.block.span);
    let indent_of =
        |offset: usize| Some(file.before(offset)).filter(|before| before.trim().is_empty());
    let first_token = file.syntax.lexemes.get(
        file.syntax
            .lexemes
            .partition_point(|lexeme| lexeme.span.start <= block.start),
    );
    let close = block.end.saturating_sub(1);
    let indent = first_token
        .filter(|token| token.span.start < close)
        .and_then(|token| indent_of(token.span.start))
        .unwrap_or("  ");
    let added: String = lines
        .iter()
        .map(|line| format!("{indent}{line}{}", file.line_break()))
        .collect();
    let (span, text) = match indent_of(close) {
        Some(before) => (Span::new(close - before.len(), close - before.len()), added),
        None => (
            Span::new(Span::new(0, close).of(&file.text).trim_end().len(), close),
            format!("{}{added}", file.line_break()),
        ),
    };
    Fix {
        title: title.to_owned(),
        edits: vec![Edit {
            at: rule.block.file.at(span),
            text,
        }],
        automatic,
    }
}

/// Removes a statement, and its line if nothing else is on it.
pub(super) fn removal(title: &str, sources: &Sources, at: Location, automatic: bool) -> Fix {
    let file = &sources[at.file];
    let (before, line_end) = (
        file.before(at.span.start),
        file.line(file.line_of(at.span.end)).unwrap_or(at.span).end,
    );
    let alone = before.trim().is_empty()
        && Span::new(at.span.end, line_end)
            .of(&file.text)
            .trim()
            .is_empty();
    let span = if alone {
        Span::new(at.span.start - before.len(), line_end)
    } else {
        at.span
    };
    Fix {
        title: title.to_owned(),
        edits: vec![Edit {
            at: at.file.at(span),
            text: String::new(),
        }],
        automatic,
    }
}

impl Examination<'_> {
    /// As an author would write it here.
    pub(super) fn spelled(&self, condition: &Condition) -> String {
        match condition {
            Condition::Compare {
                left,
                op: Operator::Includes,
                right: Term::Value(name),
            } if self.action.is_some_and(|action| *name == *action.name) => {
                format!("{left} includes action")
            }
            _ if self.source.args.is_none() => {
                skillguard_grammar::escape_misleading(&format!("{condition:#}"))
            }
            _ => skillguard_grammar::escape_misleading(&condition.to_string()),
        }
    }

    /// Whether writing this text anew would lose nothing: it has no comment, and names no constant.
    pub(super) fn is_plain(&self, at: Location) -> bool {
        let syntax = &self.sources[at.file].syntax;
        let from = syntax
            .lexemes
            .partition_point(|lexeme| lexeme.span.start < at.span.start);
        let mut inside = syntax.lexemes[from..]
            .iter()
            .take_while(|lexeme| lexeme.span.end <= at.span.end);
        let names_constant = |span| {
            self.survey
                .index()
                .occurrences
                .get(&at.file.at(span))
                .is_some_and(|found| found.kind == SymbolKind::Constant)
        };
        !inside.any(|lexeme| names_constant(lexeme.span))
            && !syntax
                .comments
                .iter()
                .any(|comment| at.span.touches(comment.start) && comment.start < at.span.end)
    }

    /// A condition that pins `path` to the first of `values` that leaves the rule satisfiable.
    pub(super) fn pin(&mut self, path: &Path, values: Vec<Value>) -> Proof<Option<Condition>> {
        for value in values {
            let pinned = compare(path, Operator::Eq, Term::Value(value));
            let test = self.lowering.condition(&pinned);
            if self.allows(&test)? {
                return Ok(Some(pinned));
            }
        }
        Ok(None)
    }

    /// Requires each condition. One that makes a clause of the rule redundant takes its place.
    fn requiring(&mut self, title: &str, conditions: &[Condition]) -> Proof<Fix> {
        let (mut edits, mut lines): (Vec<Edit>, _) = (Vec::new(), Vec::new());
        for condition in conditions {
            let (test, mut weaker) = (self.lowering.condition(condition), None);
            for ((clause, source), position) in self.clauses().zip(0..) {
                let replaceable = source.own
                    && clause.otherwise == Otherwise::Deny
                    && matches!(clause.check, Check::Require(_));
                let shares_path = clause
                    .check
                    .paths()
                    .iter()
                    .any(|path| condition.paths().contains(path));
                let free = source.condition.filter(|at| {
                    replaceable
                        && shares_path
                        && self.is_plain(*at)
                        && weaker.is_none()
                        && edits.iter().all(|edit| edit.at != *at)
                });
                // A looped block serves other actions too, and its text may differ for each.
                if free.is_some()
                    && !self.source.looped
                    && !self.possible(&[&test, &!self.tests.clauses[position].passes()])?
                {
                    weaker = free;
                }
            }
            match weaker {
                Some(at) => edits.push(Edit {
                    at,
                    text: self.spelled(condition),
                }),
                None => lines.push(format!("require {}", self.spelled(condition))),
            }
        }
        let mut fix = appended(title, self.sources, self.source, &lines, true);
        fix.edits.retain(|_| !lines.is_empty());
        fix.edits.splice(0..0, edits);
        Ok(fix)
    }

    /// Offers the two ways out: the missing conditions, if the schema has fields for them, and a person's yes.
    pub(super) fn offer(
        &mut self,
        mut finding: Diagnostic,
        title: &str,
        conditions: Option<Vec<Condition>>,
        otherwise: &str,
    ) -> Proof<Diagnostic> {
        let mut usable = None;
        if let Some(conditions) = conditions {
            let test = self.lowering.condition(&Condition::And(conditions.clone()));
            usable = self.allows(&test)?.then_some(conditions);
        }
        match &usable {
            Some(conditions) => {
                let lines: Vec<_> = conditions
                    .iter()
                    .map(|condition| format!("require {}", self.spelled(condition)))
                    .collect();
                finding.help.push(if let [only] = lines.as_slice() {
                    format!("add `{only}`")
                } else {
                    format!("add\n  {}", lines.join("\n  "))
                });
                let invented = STAND_INS.iter().map(|name| quoted(name)).find(|name| {
                    lines.iter().any(|line| line.contains(name))
                        && !self
                            .sources
                            .iter()
                            .any(|(_, file)| file.text.contains(name))
                });
                let title = invented.map_or(title.to_owned(), |name| {
                    format!("{title} (replace the stand-in {name})")
                });
                finding.fixes.push(self.requiring(&title, conditions)?);
            }
            None => finding.help.push(otherwise.to_owned()),
        }
        finding.fixes.push(self.confirmation(usable.is_none()));
        Ok(finding.help("or have a person approve each call, with `confirm \"why\"`"))
    }

    pub(super) fn confirmation(&self, automatic: bool) -> Fix {
        appended(
            "Ask for confirmation",
            self.sources,
            self.source,
            &["confirm \"a person must approve this\"".to_owned()],
            automatic,
        )
    }
}
