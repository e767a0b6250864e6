//! Clauses, and the expansion of guards and contracts into them.

use serde_json::Value;
use skillguard_core::Decimal;
use skillguard_format::bundle::{Check, Clause, Limit, Otherwise, RESERVED_IDS};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_grammar::ast::{self, Block, Else, Entry, Expr, Name, Spanned};

use super::constant::Constant;
use super::{Arguments, Checker, Guard, Scope, Variable};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::{ClauseSource, SymbolKind};
use crate::schema::Kinds;

/// The one built-in guard.
pub const OPERATOR_LEASE: &str = "operator_lease";

const MAX_GUARD_DEPTH: usize = 32;
const MAX_CLAUSES: usize = 2000;

pub(super) type Clauses = Vec<(Clause, ClauseSource)>;

impl<'a> Checker<'a, '_> {
    /// The clauses of every contract, for one rule.
    pub(super) fn contract_clauses(&mut self, scope: &Scope) -> Clauses {
        let args = Arguments {
            in_contract: true,
            ..scope.args.clone()
        };
        let mut clauses = Vec::new();
        for (name, contract) in self.names.contracts.clone() {
            let scope = Scope {
                file: contract.file,
                action: scope.action.clone(),
                args: args.clone(),
                ..Scope::default()
            };
            clauses.extend(self.shared_block(
                &scope,
                contract.body,
                &format!("contract {}", name.node),
            ));
        }
        clauses
    }

    /// The body of a guard or a contract. `owner` names the counters of its unlabelled limits.
    fn shared_block(&mut self, scope: &Scope, body: &'a Block<Entry>, owner: &str) -> Clauses {
        let mut clauses = Vec::new();
        for entry in &body.statements {
            if !self.add_clauses(scope, entry, owner, &mut clauses) {
                let misplaced = Diagnostic::new(
                    Code::Misplaced,
                    scope.at(entry),
                    "a guard or a contract holds only clauses",
                );
                self.report(misplaced.help("move this into the action"));
            }
        }
        clauses
            .iter_mut()
            .for_each(|(_, source)| source.own = false);
        clauses
    }

    /// Whether the entry is one that any block may hold.
    pub(super) fn add_clauses(
        &mut self,
        scope: &Scope,
        entry: &'a Spanned<Entry>,
        owner: &str,
        clauses: &mut Clauses,
    ) -> bool {
        let at = scope.at(entry);
        let (errors, room) = (self.loader.report.errors, clauses.len() <= MAX_CLAUSES);
        let added = match &entry.node {
            Entry::Clause { .. } | Entry::Use { .. } if !room => None,
            Entry::Clause {
                label,
                check,
                otherwise,
            } => self
                .clause(scope, at, label.as_ref(), check, otherwise.as_ref(), owner)
                .map(|clause| vec![clause]),
            Entry::Use {
                guard,
                arguments,
                otherwise,
            } => self.use_guard(scope, at, guard, arguments, otherwise.as_ref()),
            Entry::Declaration(_) => Some(Vec::new()),
            Entry::Error => None,
            _ => return false,
        };
        // A clause must never vanish from a rule that still counts as compiled.
        self.loader.report.errors +=
            usize::from(added.is_none() && self.loader.report.errors == errors);
        clauses.extend(added.into_iter().flatten());
        if room && clauses.len() > MAX_CLAUSES {
            self.report(Diagnostic::new(
                Code::TooLarge,
                at,
                format!("with its guards expanded, a rule may have at most {MAX_CLAUSES} clauses"),
            ));
        }
        true
    }

    fn otherwise(
        &mut self,
        scope: &Scope,
        otherwise: Option<&Else>,
    ) -> Option<(Otherwise, Option<String>)> {
        let Some(Else { verdict, message }) = otherwise else {
            return Some((Otherwise::Deny, None));
        };
        let verdicts = [
            ("confirm", Otherwise::Confirm),
            ("replan", Otherwise::Replan),
            ("deny", Otherwise::Deny),
        ];
        let verdict = self.choice(
            "a verdict that a failure can lead to",
            verdict,
            scope.file,
            &verdicts,
        )?;
        Some((
            verdict,
            message.as_ref().map(|message| self.text(scope, message)),
        ))
    }

    fn clause(
        &mut self,
        scope: &Scope,
        at: Location,
        label: Option<&Name>,
        written: &ast::Check,
        otherwise: Option<&Else>,
        owner: &str,
    ) -> Option<(Clause, ClauseSource)> {
        let label = label.map(|label| self.label(scope, label));
        let mut otherwise = self.otherwise(scope, otherwise);
        let (check, condition, unnamed) = match written {
            ast::Check::Require(condition) => (
                Check::Require(self.condition(scope, condition)?),
                Some(scope.at(condition)),
                "require",
            ),
            ast::Check::Deny(condition) => (
                Check::Deny(self.condition(scope, condition)?),
                Some(scope.at(condition)),
                "deny",
            ),
            ast::Check::Confirm(why) => {
                otherwise = Some((Otherwise::Confirm, Some(self.text(scope, why))));
                (Check::Ask, None, "confirm")
            }
            ast::Check::Limit { sum, cap, window } => {
                let mut limit = self.limit(scope, sum.as_ref(), cap, window)?;
                let measure = limit
                    .sum
                    .as_ref()
                    .map_or("count".to_owned(), |term| format!("sum({term})"));
                limit.counter = label
                    .clone()
                    .flatten()
                    .unwrap_or(format!("{owner}: {measure}"));
                self.share_counter(&limit, at)?;
                (Check::Limit(limit), None, "limit")
            }
        };
        let first_path = check
            .paths()
            .first()
            .map(ToString::to_string)
            .filter(|path| !RESERVED_IDS.contains(&path.as_str()));
        let id = label.unwrap_or(Some(first_path.unwrap_or(unnamed.to_owned())))?;
        let (otherwise, message) = otherwise?;
        Some((
            Clause {
                id,
                check,
                otherwise,
                message,
            },
            ClauseSource {
                at,
                condition,
                own: true,
            },
        ))
    }

    fn label(&mut self, scope: &Scope, label: &Name) -> Option<String> {
        let text = self.text(scope, label);
        if RESERVED_IDS.contains(&text.as_str()) {
            let message = format!("`{text}` is reserved for requests that never reach a clause");
            return self.fail(
                Diagnostic::new(Code::Duplicate, scope.at(label), message)
                    .help("choose another label"),
            );
        }
        Some(text)
    }

    fn limit(
        &mut self,
        scope: &Scope,
        sum: Option<&Spanned<Expr>>,
        cap: &Spanned<Expr>,
        window: &Spanned<Expr>,
    ) -> Option<Limit> {
        let term = sum.map(|sum| match &sum.node {
            Expr::Call { function, argument } if function.node == "sum" => {
                let term = self.operand(scope, argument)?;
                self.expect_kinds(scope, &term, Kinds::NUMBER, "`sum`")
                    .map(|()| term.term)
            }
            _ => {
                let form = Diagnostic::new(
                    Code::TypeMismatch,
                    scope.at(sum),
                    "a limit counts requests or sums a number",
                );
                self.fail(
                    form.help("write `limit 10 per 1h`, or `limit sum(args.amount) <= 500 per 1d`"),
                )
            }
        });
        let wanted = if sum.is_some() {
            "an amount from 0, to nine decimal places,"
        } else {
            "a whole number from 0"
        };
        let cap = self.constant_as(scope, cap, wanted, |constant| {
            let Constant::Json {
                value: Value::Number(number),
                spelling,
            } = constant
            else {
                return None;
            };
            exact_cap(&spelling.unwrap_or(number.to_string()))
                .filter(|cap| sum.is_some() || !cap.contains('.'))
        });
        let window_ms = (self.duration(scope, window)? * 1000.0).round() as u64;
        if window_ms == 0 {
            return self.fail(
                Diagnostic::new(
                    Code::TypeMismatch,
                    scope.at(window),
                    "a window of no time limits nothing",
                )
                .help("make it at least `1ms`"),
            );
        }
        Some(Limit {
            counter: String::new(),
            sum: term.map_or(Some(None), |term| term.map(Some))?,
            cap: cap?,
            window_ms,
        })
    }

    fn share_counter(&mut self, limit: &Limit, at: Location) -> Option<()> {
        let (sums, first) = *self
            .seen
            .counters
            .entry(limit.counter.clone())
            .or_insert((limit.sum.is_some(), at));
        if sums == limit.sum.is_some() {
            return Some(());
        }
        let message = format!(
            "limits labelled `{}` share a counter, but one counts requests and one sums",
            limit.counter
        );
        self.fail(
            Diagnostic::new(Code::TypeMismatch, at, message)
                .related(first, "the other limit")
                .help("give them different labels"),
        )
    }

    fn use_guard(
        &mut self,
        scope: &Scope,
        at: Location,
        name: &'a Name,
        arguments: &[Spanned<Expr>],
        otherwise: Option<&Else>,
    ) -> Option<Clauses> {
        let otherwise = self.otherwise(scope, otherwise);
        self.spend(1, at)?;
        let mut clauses = if name.node == OPERATOR_LEASE {
            self.expect_arguments(scope, name, 1, arguments)?;
            let seconds = self.duration(scope, arguments.first()?)?;
            self.operator_lease(scope, at, seconds)
        } else {
            let Some(guard) = self.names.guards.get(name.node.as_str()).copied() else {
                let unknown = Diagnostic::new(
                    Code::UnknownName,
                    scope.at(name),
                    format!("there is no guard `{}`", name.node),
                );
                let unknown = unknown.suggest(
                    &name.node,
                    self.names.guards.keys().copied().chain([OPERATOR_LEASE]),
                    str::to_owned,
                );
                return self.fail(unknown);
            };
            self.refer(SymbolKind::Guard, scope.at(name), &name.node);
            self.expect_arguments(scope, name, guard.parameters.len(), arguments)?;
            let values = arguments
                .iter()
                .map(|argument| self.constant(scope, argument))
                .collect();
            self.expand_guard(scope, scope.at(name), &name.node, guard, values)?
        };
        let (verdict, message) = otherwise?;
        for (clause, _) in &mut clauses {
            clause.otherwise = clause.otherwise.min(verdict);
            clause.message = clause.message.take().or_else(|| message.clone());
        }
        Some(clauses)
    }

    fn expect_arguments(
        &mut self,
        scope: &Scope,
        name: &Name,
        wanted: usize,
        given: &[Spanned<Expr>],
    ) -> Option<()> {
        if given.len() == wanted {
            return Some(());
        }
        let message = format!(
            "`{}` takes {wanted} argument{}, not {}",
            name.node,
            if wanted == 1 { "" } else { "s" },
            given.len()
        );
        let definition = self
            .names
            .definitions
            .get(&(SymbolKind::Guard, name.node.clone()))
            .copied();
        self.fail(
            Diagnostic::new(Code::TypeMismatch, scope.at(name), message)
                .related(definition, "defined here"),
        )
    }

    /// A parameter with no value leaves the clauses that read it unchecked.
    pub(super) fn expand_guard(
        &mut self,
        caller: &Scope,
        at: Location,
        name: &'a str,
        guard: Guard<'a>,
        values: Vec<Option<Constant>>,
    ) -> Option<Clauses> {
        if let Some(start) = self
            .seen
            .expanding_guards
            .iter()
            .position(|open| *open == name)
        {
            let message = format!(
                "these guards use each other: {} -> {name}",
                self.seen.expanding_guards[start..].join(" -> ")
            );
            return self.fail(Diagnostic::new(Code::Cycle, at, message).help("remove this `use`"));
        }
        if self.seen.expanding_guards.len() >= MAX_GUARD_DEPTH {
            return self.fail(Diagnostic::new(
                Code::TooLarge,
                at,
                format!("guards use each other more than {MAX_GUARD_DEPTH} deep"),
            ));
        }
        let mut scope = Scope {
            file: guard.file,
            action: caller.action.clone(),
            args: caller.args.clone(),
            ..Scope::default()
        };
        for (parameter, value) in guard.parameters.iter().zip(values) {
            self.bind(&mut scope, parameter, value, false);
        }
        self.seen.expanding_guards.push(name);
        let clauses = self.shared_block(&scope, guard.body, &format!("guard {name}"));
        self.seen.expanding_guards.pop();
        Some(clauses)
    }

    pub(super) fn bind(
        &mut self,
        scope: &mut Scope,
        name: &Name,
        value: Option<Constant>,
        fills_strings: bool,
    ) {
        let at = scope.at(name);
        if let Some(first) = scope
            .variables
            .iter()
            .find(|variable| variable.name == name.node)
        {
            self.report(super::duplicate(&format!("`{}`", name.node), at, first.at));
        }
        self.may_define(SymbolKind::Variable, at, &name.node);
        self.out.index.refer(at, SymbolKind::Variable, at);
        scope.variables.push(Variable {
            name: name.node.clone(),
            at,
            value,
            fills_strings,
        });
    }

    /// The host writes this lease itself, so it is not checked against the author's schema.
    fn operator_lease(&mut self, scope: &Scope, at: Location, seconds: f64) -> Clauses {
        let part = |key: &str| Path::of(&["state", "lease", key]);
        let compare = |key, op, right| Condition::Compare {
            left: Term::Path(part(key)),
            op,
            right,
        };
        let types = self.types(scope);
        let text = |key| {
            types
                .at(&part(key))
                .is_some_and(|member| types.schemas.is_date_time(&member.of))
        };
        let action = scope.action.clone().map_or(
            Term::Path(Path::of(&["envelope", "payload", "action"])),
            |name| Term::Value(name.into()),
        );
        let conditions = [
            (
                "issuer",
                compare("issuer", Operator::Eq, Term::Value("operator".into())),
            ),
            (
                "grantee",
                compare(
                    "grantee",
                    Operator::Eq,
                    Term::Path(Path::of(&["envelope", "sender_id"])),
                ),
            ),
            ("scope", compare("scope", Operator::Includes, action)),
            (
                "expires_at",
                Condition::InFuture {
                    term: Term::Path(part("expires_at")),
                    text: text("expires_at"),
                },
            ),
            (
                "issued_at",
                Condition::FresherThan {
                    term: Term::Path(part("issued_at")),
                    seconds,
                    text: text("issued_at"),
                },
            ),
        ];
        let clause = |(key, condition)| {
            self.record_field(scope, &part(key));
            let clause = Clause {
                id: part(key).to_string(),
                check: Check::Require(condition),
                otherwise: Otherwise::Deny,
                message: None,
            };
            (
                clause,
                ClauseSource {
                    at,
                    condition: None,
                    own: false,
                },
            )
        };
        conditions.into_iter().map(clause).collect()
    }
}

/// A cap in plain digits, unless it has more decimal places than a sum keeps.
fn exact_cap(spelling: &str) -> Option<String> {
    let (mantissa, exponent) = spelling.split_once(['e', 'E']).unwrap_or((spelling, "0"));
    let places = mantissa
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.trim_end_matches('0').len());
    let mut plain = String::new();
    Decimal::parse(spelling)?.write(&mut plain);
    (places as i64 - i64::from(exponent.parse::<i32>().ok()?) <= 9).then_some(plain)
}
