//! Checks the tests that are written in a policy. `testing` runs them.

use skillguard_core::Verdict;
use skillguard_format::condition::Path;
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::{self, Block, Expr, Name, SetValue, Span, Spanned, TestStep};

use super::action::the_action;
use super::{Checker, Scope, check_all, check_optional};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity, closest};
use crate::files::{FileId, Location, beside};
use crate::index::SymbolKind;
use crate::schema::Kinds;
use crate::testing::{Message, Setting, Step, TestCase};

/// The keys at the top of a request that a test may set, though no condition can read them.
const SETTABLE_ROOTS: [&str; 2] = ["confirmed", "now"];

impl Checker<'_, '_> {
    pub(super) fn test(&mut self, file: FileId, name: &Name, body: &Block<TestStep>) {
        let scope = Scope::for_any_action(file);
        let at = scope.at(name);
        self.once(format!("the test {}", quoted(&name.node)), at);
        self.check_step_order(&scope, at, body);
        let steps = body.statements.iter().map(|written| {
            let step = self.step(&scope, &written.node)?;
            Some((scope.at(written), step))
        });
        if let Some(steps) = check_all(steps) {
            let name = name.node.clone();
            self.out.tests.push(TestCase { name, at, steps });
        }
    }

    /// A test has to expect something, after it has sent something. A step that could not be parsed
    /// may have been either.
    fn check_step_order(&mut self, scope: &Scope, name_at: Location, body: &Block<TestStep>) {
        let mut has_sent = false;
        let mut has_expected = false;
        for step in &body.statements {
            has_sent |= matches!(step.node, TestStep::Send { .. } | TestStep::Error);
            has_expected |= matches!(step.node, TestStep::Expect { .. } | TestStep::Error);
            if matches!(step.node, TestStep::Expect { .. }) && !has_sent {
                let message = "nothing has been sent yet";
                let early = Diagnostic::new(Code::Misplaced, scope.at(step), message);
                self.report(early.help("put a `send` before this"));
            }
        }
        if !has_expected {
            let message = "this test expects nothing, so it cannot fail";
            let help = "end it with `expect allow` or `expect deny`";
            self.report(Diagnostic::new(Code::Missing, name_at, message).help(help));
        }
    }

    fn step(&mut self, scope: &Scope, step: &TestStep) -> Option<Step> {
        match step {
            TestStep::Given(name) => {
                self.link(scope.at(name), &name.node);
                let fixture = beside(&self.loader.sources[scope.file].path, &name.node);
                Some(Step::Given(fixture))
            }
            TestStep::Set { path, value } => self.set(scope, path, value),
            TestStep::Send { message, sender } => {
                let sender = check_optional(sender.as_ref(), |sender| self.string(scope, sender));
                let message = self.message(scope, message)?;
                Some(Step::Send {
                    message,
                    sender: sender?,
                })
            }
            TestStep::Wait(duration) => self.duration(scope, duration).map(Step::Wait),
            TestStep::Expect { verdict, failed } => {
                self.expectation(scope, verdict, failed.as_ref())
            }
            TestStep::Error => None,
        }
    }

    /// `expect verdict failed [ids]`.
    fn expectation(
        &mut self,
        scope: &Scope,
        verdict: &Name,
        failed: Option<&Spanned<Expr>>,
    ) -> Option<Step> {
        let failed = match failed.map(|failed| &failed.node) {
            Some(Expr::List(ids)) => {
                Some(check_all(ids.iter().map(|id| self.clause_id(scope, id)))?)
            }
            _ => None,
        };
        let verdicts = [
            Verdict::Allow,
            Verdict::Confirm,
            Verdict::Replan,
            Verdict::Deny,
        ];
        let choices = verdicts.map(|verdict| (verdict.name(), verdict));
        let verdict = self.choice("a verdict", verdict, scope.file, &choices)?;
        Some(Step::Expect { verdict, failed })
    }

    /// The id of a clause. It may hold a label or the name of a hole, which a rename has to find.
    fn clause_id(&mut self, scope: &Scope, written: &Spanned<Expr>) -> Option<String> {
        let id = self.string(scope, written)?;
        let without_number = id.split('#').next().unwrap_or("");
        let hole = without_number
            .strip_prefix("hole.")
            .or(without_number.strip_prefix("holes."));
        let (kind, name) = match hole {
            Some(name) => (SymbolKind::Hole, name),
            None => (SymbolKind::Label, without_number),
        };
        if self.loader.sources.text(scope.at(written)) == quoted(&id)
            && quoted(&id).len() == id.len() + 2
        {
            let end = written.span.start + 1 + without_number.len();
            self.refer(kind, scope.file.at(Span::new(end - name.len(), end)), name);
        }
        Some(id)
    }

    /// Notes the names of actions in a list, such as a lease's scope, for a rename to find.
    fn refer_to_actions_in(&mut self, scope: &Scope, value: &Spanned<Expr>) {
        let Expr::List(items) = &value.node else {
            return;
        };
        for item in items {
            if let Expr::Text(name) = &item.node {
                self.refer(SymbolKind::Action, scope.at(item), name);
            }
        }
    }

    /// The path is checked and the value is not: a test may well want an ill-typed one.
    fn set(&mut self, scope: &Scope, target: &Spanned<Expr>, value: &SetValue) -> Option<Step> {
        let (path, as_text) = self.set_target(scope, target)?;
        let value = match value {
            SetValue::Constant(value) => {
                self.refer_to_actions_in(scope, value);
                Setting::Value(self.json(scope, value)?)
            }
            SetValue::Ago(duration) => Setting::Time {
                offset: -self.duration(scope, duration)?,
                as_text,
            },
            SetValue::Ahead(duration) => Setting::Time {
                offset: self.duration(scope, duration)?,
                as_text,
            },
            SetValue::Absent => Setting::Absent,
        };
        Some(Step::Set { path, value })
    }

    /// The path that a `set` names, and whether a time has to be written there as text.
    fn set_target(&mut self, scope: &Scope, target: &Spanned<Expr>) -> Option<(Path, bool)> {
        if let Expr::Path { root, keys } = &target.node
            && keys.is_empty()
            && SETTABLE_ROOTS.contains(&root.node.as_str())
        {
            return Some((Path::of(&[&root.node]), false));
        }
        let (path, of) = self.resolve_path(scope, target)?;
        let schemas = &self.loader.schemas;
        let only_text = schemas.is_date_time(&of) && !schemas.kinds(&of).meets(Kinds::NUMBER);
        Some((path, only_text))
    }

    fn message(&mut self, scope: &Scope, message: &ast::Message) -> Option<Message> {
        Some(match message {
            ast::Message::Action {
                name: written,
                args,
            } => {
                let args = check_optional(args.as_ref(), |args| self.json(scope, args))?;
                let name = self.string(scope, written)?;
                if matches!(written.node, Expr::Text(_)) {
                    self.refer(SymbolKind::Action, scope.at(written), &name);
                }
                self.check_sent_name(scope.at(written), &name);
                Message::Action { name, args }
            }
            ast::Message::Event {
                message,
                task_state,
            } => {
                let (on, task_state) = self.event_key(scope.file, message, task_state.as_ref())?;
                Message::Event { on, task_state }
            }
            ast::Message::Call(line) => Message::Call(line.node.clone()),
            ast::Message::Tool { name, input } => {
                let input = check_optional(input.as_ref(), |input| self.json(scope, input))?;
                Message::Tool {
                    name: name.node.clone(),
                    input: input.unwrap_or_else(|| serde_json::json!({})),
                }
            }
        })
    }

    /// Warns of a name that is close to an action's. A test may send an unknown action on purpose,
    /// but a misspelt one is denied for the wrong reason.
    fn check_sent_name(&mut self, at: Location, name: &str) {
        if self.seen.first_places.contains_key(&the_action(name)) {
            return;
        }
        let actions = self.out.policy.actions.iter();
        let known: Vec<_> = actions.map(|action| action.name.as_str()).collect();
        if closest(name, &known).is_none() {
            return;
        }
        let message = format!(
            "there is no action {}, so it is denied whatever the clauses say",
            quoted(name)
        );
        let mut unknown =
            Diagnostic::new(Code::UnknownName, at, message).suggest(name, known, quoted);
        unknown.severity = Severity::Warning;
        self.report(unknown);
    }
}
