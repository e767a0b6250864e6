//! Checks the tests that are written in a policy.

use serde_json::Value;
use skillguard_core::Verdict;
use skillguard_format::condition::Path;
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::{self, Block, Expr, Name, SetValue, Spanned, TestStep};

use super::{Arguments, Checker, Scope, all};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity, closest};
use crate::files::{FileId, Location, beside};
use crate::schema::Kinds;
use crate::testing::{Message, Setting, Step, TestCase};

impl Checker<'_, '_> {
    pub(super) fn test(&mut self, file: FileId, name: &Name, body: &Block<TestStep>) {
        let scope = Scope {
            args: Arguments {
                lenient: true,
                ..Arguments::default()
            },
            ..Scope::of(file)
        };
        self.once(format!("the test {}", quoted(&name.node)), scope.at(name));
        let (mut sent, mut expects) = (false, false);
        for step in &body.statements {
            sent |= matches!(step.node, TestStep::Send { .. } | TestStep::Error);
            expects |= matches!(step.node, TestStep::Expect { .. } | TestStep::Error);
            if matches!(step.node, TestStep::Expect { .. }) && !sent {
                let early =
                    Diagnostic::new(Code::Misplaced, scope.at(step), "nothing has been sent yet");
                self.report(early.help("put a `send` before this"));
            }
        }
        if !expects {
            let idle = Diagnostic::new(
                Code::Missing,
                scope.at(name),
                "this test expects nothing, so it cannot fail",
            );
            self.report(idle.help("end it with `expect allow` or `expect deny`"));
        }
        if let Some(steps) = all(body
            .statements
            .iter()
            .map(|step| Some((scope.at(step), self.step(&scope, &step.node)?))))
        {
            self.out.tests.push(TestCase {
                name: name.node.clone(),
                at: scope.at(name),
                steps,
            });
        }
    }

    fn step(&mut self, scope: &Scope, step: &TestStep) -> Option<Step> {
        Some(match step {
            TestStep::Given(name) => {
                self.link(scope.at(name), &name.node);
                Step::Given(beside(&self.loader.sources[scope.file].path, &name.node))
            }
            TestStep::Set { path, value } => self.set(scope, path, value)?,
            TestStep::Send { message, sender } => {
                let sender = sender
                    .as_ref()
                    .map_or(Some(None), |sender| self.string(scope, sender).map(Some));
                Step::Send {
                    message: self.message(scope, message)?,
                    sender: sender?,
                }
            }
            TestStep::Wait(duration) => Step::Wait(self.duration(scope, duration)?),
            TestStep::Expect { verdict, failed } => {
                let verdicts = [
                    Verdict::Allow,
                    Verdict::Confirm,
                    Verdict::Replan,
                    Verdict::Deny,
                ]
                .map(|verdict| (verdict.name(), verdict));
                let failed = match failed.as_ref().map(|failed| &failed.node) {
                    Some(Expr::List(ids)) => {
                        Some(all(ids.iter().map(|id| self.string(scope, id)))?)
                    }
                    _ => None,
                };
                Step::Expect {
                    verdict: self.choice("a verdict", verdict, scope.file, &verdicts)?,
                    failed,
                }
            }
            TestStep::Error => return None,
        })
    }

    /// The path is checked and the value is not: a test may well want an ill-typed one.
    fn set(&mut self, scope: &Scope, target: &Spanned<Expr>, value: &SetValue) -> Option<Step> {
        let (path, as_text) = match &target.node {
            Expr::Path { root, keys }
                if keys.is_empty() && ["confirmed", "now"].contains(&root.node.as_str()) =>
            {
                (Path::of(&[&root.node]), false)
            }
            _ => {
                let (path, of) = self.resolve_path(scope, target)?;
                (
                    path,
                    self.loader.schemas.is_date_time(&of)
                        && !self.loader.schemas.kinds(&of).meets(Kinds::NUMBER),
                )
            }
        };
        let value = match value {
            SetValue::Constant(value) => Setting::Value(self.json(scope, value)?),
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

    /// A test may send an unknown action on purpose, but a misspelt one is denied for the wrong reason.
    fn check_sent_name(&mut self, at: Location, name: &str) {
        if self
            .seen
            .once
            .contains_key(&format!("the action {}", quoted(name)))
        {
            return;
        }
        let known: Vec<_> = self
            .out
            .policy
            .actions
            .iter()
            .map(|action| action.name.as_str())
            .collect();
        if closest(name, &known).is_some() {
            let message = format!(
                "there is no action {}, so it is denied whatever the clauses say",
                quoted(name)
            );
            let unknown =
                Diagnostic::new(Code::UnknownName, at, message).suggest(name, known, quoted);
            self.report(Diagnostic {
                severity: Severity::Warning,
                ..unknown
            });
        }
    }

    fn message(&mut self, scope: &Scope, message: &ast::Message) -> Option<Message> {
        Some(match message {
            ast::Message::Action {
                name: written,
                args,
            } => {
                let args: Option<Value> = args
                    .as_ref()
                    .map_or(Some(None), |args| self.json(scope, args).map(Some))?;
                let name = self.string(scope, written)?;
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
        })
    }
}
