//! Writes the tables of fields and actions, and each routine's steps as a function.

use std::fmt::Write;

use skillguard_format::program::{Constant, Operand, Predicate, Program, Relation, Step, Test};
use skillguard_format::spelling::joined;

use super::names::{FieldNames, Names, markdown, one_line};

pub(super) fn tables(program: &Program, names: &FieldNames) -> String {
    let mut code = "//! The places in a request that the policy reads, and the names of its actions.\n\nuse crate::engine::Field;\n\n".to_owned();
    let fields = || (0..).zip(program.fields.entries());
    for (number, _) in fields() {
        _ = writeln!(code, "pub const {}: Field = {number};", &names[number]);
    }
    code.push_str(
        "\n/// For each field: its parent, its key, and whether a clause looks inside its value.\n",
    );
    code.push_str("pub static FIELDS: &[(Field, &str, bool)] = &[\n");
    for (_, field) in fields() {
        _ = writeln!(
            code,
            "    ({}, {:?}, {}),",
            &names[field.parent], field.key, field.read_whole
        );
    }
    code.push_str("];\n\npub static ACTIONS: &[&str] = &[\n");
    for name in &program.action_names {
        _ = writeln!(code, "    {name:?},");
    }
    code + "];\n"
}

pub(super) fn routines(program: &Program, fields: &FieldNames) -> String {
    let mut names = Names::avoiding(&["check", "routine", "item", "items", "key"]);
    let mut functions = vec![
        (
            names.snake("envelope"),
            "What the policy's own envelope schema asks of every message.".to_owned(),
        ),
        (
            names.snake("event"),
            "Messages that name no action.".to_owned(),
        ),
    ];
    functions.extend(
        program
            .action_names
            .iter()
            .map(|name| (names.snake(name), format!("The action {}.", markdown(name)))),
    );
    let arms = functions
        .iter()
        .enumerate()
        .map(|(number, (name, _))| format!("            {number} => {name}(check),\n"));
    let mut writer = Writer {
        fields,
        code: String::new(),
    };
    _ = write!(
        writer.code,
        "//! The policy's clauses.

use crate::engine::{{Check, Facts, Kind, Rules, TimeForm, Value, Verdict}};
use crate::fields::*;

pub struct Policy;

impl<'a, F: Facts<'a>> Rules<'a, F> for Policy {{
    fn remembers(&self) -> bool {{
        {}
    }}

    #[inline]
    fn run(&self, routine: u32, check: &mut Check<'a, '_, F>) {{
        match routine {{
{}            _ => _ = check.fail(Verdict::Deny, \"policy\"),
        }}
    }}
}}
",
        program.remembers,
        joined(arms, "")
    );
    for ((name, about), steps) in functions.iter().zip(&program.routines) {
        _ = writeln!(
            writer.code,
            "\n/// {about}\nfn {name}<'a, F: Facts<'a>>(check: &mut Check<'a, '_, F>) {{"
        );
        writer.steps(steps, 1);
        writer.code.push_str("}\n");
    }
    writer.code
}

struct Writer<'f> {
    fields: &'f FieldNames,
    code: String,
}

fn constant(constant: &Constant) -> String {
    match constant {
        Constant::Text(text) => format!("Value::text({text:?})"),
        Constant::Json(json) if json.parse::<f64>().is_ok() => format!("Value::Number({json:?})"),
        Constant::Json(json) => format!("Value::json({json:?})"),
    }
}

/// A method call that asks whether a value is one of the constants.
fn among(constants: &[Constant]) -> String {
    match constants {
        [Constant::Text(text)] => format!("is_text({text:?})"),
        [only] => format!("same({})", constant(only)),
        _ => format!(
            "same_as_any(&[{}])",
            joined(constants.iter().map(constant), ", ")
        ),
    }
}

impl Writer<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        _ = writeln!(self.code, "{}{text}", "    ".repeat(depth));
    }

    fn steps(&mut self, steps: &[Step], depth: usize) {
        for step in steps {
            let text = match step {
                Step::Comment(source) => format!("// {}", one_line(source)),
                Step::If {
                    test,
                    then,
                    otherwise,
                } => {
                    self.line(depth, &format!("if {} {{", self.test(test)));
                    self.steps(then, depth + 1);
                    if !otherwise.is_empty() {
                        self.line(depth, "} else {");
                        self.steps(otherwise, depth + 1);
                    }
                    "}".to_owned()
                }
                Step::Stop => "return;".to_owned(),
                Step::Fail { verdict, id } => format!("check.fail(Verdict::{verdict:?}, {id:?});"),
                Step::FailUnanswered { id } => format!("check.fail_unanswered({id:?});"),
                Step::Say(words) => format!("check.say({words:?});"),
                Step::SayValue(operand) => format!("check.say_value({});", self.operand(operand)),
                Step::SayAge(operand, form) => {
                    format!(
                        "check.say_age({}, TimeForm::{form:?});",
                        self.operand(operand)
                    )
                }
                Step::SayUsed { counter, window_ms } => {
                    format!("check.say_used({counter:?}, {window_ms});")
                }
                Step::SayStrayKey(object, known) => {
                    format!(
                        "check.say_value({}.stray_key(|key| key.{}));",
                        self.operand(object),
                        among(known)
                    )
                }
                Step::Ask { field, hole } => {
                    format!("check.ask({}, {hole:?});", &self.fields[*field])
                }
                Step::StartMemory { phase } => {
                    format!("check.start_memory({});", self.operand(phase))
                }
                Step::Charge {
                    counter,
                    keep_ms,
                    amount,
                } => {
                    format!(
                        "check.charge({counter:?}, {keep_ms}, {});",
                        self.operand(amount)
                    )
                }
                Step::FinishMemory { charged } => {
                    format!("check.finish_memory(|counter| counter.{});", among(charged))
                }
            };
            self.line(depth, &text);
        }
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Field(field) => format!("check.get({})", &self.fields[*field]),
            Operand::FieldInLoop(field) => format!("check.get_in_loop({})", &self.fields[*field]),
            Operand::Item => "item".to_owned(),
            Operand::Member(object, key) => format!("{}.member({key:?})", self.operand(object)),
            Operand::Constant(value) => constant(value),
            Operand::Host(url) => format!("{}.host()", self.operand(url)),
            Operand::Length(inner) => format!("{}.length()", self.operand(inner)),
            Operand::Phase { initial } => format!("check.phase({initial:?})"),
        }
    }

    /// A test that can stand beside `!`, `&&` or `||`.
    fn nested(&self, test: &Test) -> String {
        match test {
            Test::And(parts) | Test::Or(parts) if parts.len() > 1 => {
                format!("({})", self.test(test))
            }
            _ => self.test(test),
        }
    }

    /// rustc recurses along a chain of operators, so a long one is grouped.
    fn chain(&self, parts: &[Test], operator: &str) -> String {
        const LONGEST: usize = 32;
        match parts.len() {
            ..=LONGEST => joined(parts.iter().map(|part| self.nested(part)), operator),
            length => joined(
                parts
                    .chunks(length.div_ceil(LONGEST).max(LONGEST))
                    .map(|group| format!("({})", self.chain(group, operator))),
                operator,
            ),
        }
    }

    fn test(&self, test: &Test) -> String {
        match test {
            Test::Holds(operand, asked) => {
                format!("{}.{}", self.operand(operand), predicate(asked))
            }
            Test::Relates(Operand::FieldInLoop(list), Relation::Includes, wanted) => {
                format!(
                    "check.includes_in_loop({}, {})",
                    &self.fields[*list],
                    self.operand(wanted)
                )
            }
            Test::Relates(left, relation, right) => {
                let method = match relation {
                    Relation::Same => "same",
                    Relation::LessThan => "less_than",
                    Relation::AtMost => "at_most",
                    Relation::Includes => "includes",
                };
                format!("{}.{method}({})", self.operand(left), self.operand(right))
            }
            Test::All(list, body) => {
                format!(
                    "{}.items().is_some_and(|mut items| items.all(|item| {}))",
                    self.operand(list),
                    self.test(body)
                )
            }
            Test::Fits {
                counter,
                window_ms,
                amount,
                cap,
            } => {
                format!(
                    "check.fits({counter:?}, {window_ms}, {}, {cap:?})",
                    self.operand(amount)
                )
            }
            Test::MemoryIsValid => "check.memory_is_valid()".to_owned(),
            Test::Confirmed => "check.confirmed()".to_owned(),
            Test::Allowed => "check.allowed()".to_owned(),
            Test::Not(inner) => format!("!{}", self.nested(inner)),
            Test::And(parts) if parts.is_empty() => "true".to_owned(),
            Test::Or(parts) if parts.is_empty() => "false".to_owned(),
            Test::And(parts) => self.chain(parts, " && "),
            Test::Or(parts) => self.chain(parts, " || "),
        }
    }
}

fn predicate(predicate: &Predicate) -> String {
    match predicate {
        Predicate::Exists => "exists()".to_owned(),
        Predicate::Is(kind) => format!("is(Kind::{kind:?})"),
        Predicate::IsAbsolutePath => "is_absolute_path()".to_owned(),
        Predicate::IsAmount => "amount().is_some()".to_owned(),
        Predicate::OneOf(constants) => among(constants),
        Predicate::HasStrayKey(known) => format!("stray_key(|key| key.{}).exists()", among(known)),
        Predicate::FresherThan(seconds, form) => {
            format!(
                "fresher_than({:?}, check.now(), TimeForm::{form:?})",
                seconds.get()
            )
        }
        Predicate::InFuture(form) => format!("in_future(check.now(), TimeForm::{form:?})"),
        Predicate::Like(glob) => format!("like({glob:?})"),
        Predicate::Under(folder) => format!("under({folder:?})"),
    }
}
