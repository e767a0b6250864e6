//! Writes `rules.rs`: a function for each routine, with a statement for each of its steps.

use skillguard_format::Policy;
use skillguard_format::program::{
    Constant, Layout, Operand, Predicate, Relation, Step, Test, routines,
};
use skillguard_format::spelling::joined;

use super::comments::{markdown, one_line};
use super::names::{FieldNames, Names};
use crate::phase_operation;

/// The most operands in one chain of `&&` or `||`, since rustc recurses along a chain.
const LONGEST_CHAIN: usize = 32;

pub(super) fn module(policy: &Policy, layout: &Layout, fields: &FieldNames) -> String {
    let functions = functions(layout);
    let mut writer = Writer {
        fields,
        code: header(layout, &functions),
    };
    for (function, steps) in functions.iter().zip(routines(policy)) {
        writer.function(function, &steps);
    }
    writer.code
}

/// The name and the doc comment of a routine's function.
struct Function {
    name: String,
    doc: String,
}

/// The function of each routine, in the order of [`routines`].
fn functions(layout: &Layout) -> Vec<Function> {
    // These are the variables of the generated code.
    let mut names = Names::avoiding(&["check", "routine", "item", "items", "key"]);
    let mut functions = vec![
        Function {
            name: names.snake("envelope"),
            doc: "What the policy's own envelope schema asks of every message.".to_owned(),
        },
        Function {
            name: names.snake("event"),
            doc: "Messages that name no action.".to_owned(),
        },
    ];
    for action in &layout.action_names {
        functions.push(Function {
            name: names.snake(action),
            doc: format!("The action {}.", markdown(action)),
        });
    }
    functions
}

/// The start of the module, which calls the function for a routine's number.
fn header(layout: &Layout, functions: &[Function]) -> String {
    let remembers = layout.remembers;
    let mut arms = String::new();
    for (number, function) in functions.iter().enumerate() {
        arms += &format!("            {number} => {}(check),\n", function.name);
    }
    format!(
        "//! The policy's clauses.

use crate::engine::{{Check, Facts, Kind, Rules, TimeForm, Value, Verdict}};
use crate::fields::*;

pub struct Policy;

impl<'a, F: Facts<'a>> Rules<'a, F> for Policy {{
    fn remembers(&self) -> bool {{
        {remembers}
    }}

    #[inline]
    fn run(&self, routine: u32, check: &mut Check<'a, '_, F>) {{
        match routine {{
{arms}            _ => _ = check.fail(Verdict::Deny, \"policy\"),
        }}
    }}
}}
"
    )
}

struct Writer<'f> {
    fields: &'f FieldNames,
    code: String,
}

/// The expression for a constant.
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
        self.code += &"    ".repeat(depth);
        self.code += text;
        self.code.push('\n');
    }

    fn function(&mut self, Function { name, doc }: &Function, steps: &[Step]) {
        self.code += &format!("\n/// {doc}\n");
        self.code += &format!("fn {name}<'a, F: Facts<'a>>(check: &mut Check<'a, '_, F>) {{\n");
        self.steps(steps, 1);
        self.code += "}\n";
    }

    fn steps(&mut self, steps: &[Step], depth: usize) {
        for step in steps {
            self.step(step, depth);
        }
    }

    fn step(&mut self, step: &Step, depth: usize) {
        let statement = match step {
            Step::Comment(source) => format!("// {}", one_line(source)),
            Step::If {
                test,
                then,
                otherwise,
            } => return self.branch(test, then, otherwise, depth),
            Step::Stop => "return;".to_owned(),
            Step::Fail { verdict, id } => format!("check.fail(Verdict::{verdict:?}, {id:?});"),
            Step::FailUnanswered { id } => format!("check.fail_unanswered({id:?});"),
            Step::Say(words) => format!("check.say({words:?});"),
            Step::SayValue(operand) => format!("check.say_value({});", self.operand(operand)),
            Step::SayAge(operand, form) => {
                let timestamp = self.operand(operand);
                format!("check.say_age({timestamp}, TimeForm::{form:?});")
            }
            Step::SayUsed {
                by,
                counter,
                window_ms,
            } => {
                let by = self.by(by.as_ref());
                format!("check.say_used({by}, {counter:?}, {window_ms});")
            }
            Step::SayStrayKey(object, known) => {
                let object = self.operand(object);
                let is_known = among(known);
                format!("check.say_value({object}.stray_key(|key| key.{is_known}));")
            }
            Step::Ask { field, hole } => format!("check.ask({}, {hole:?});", &self.fields[*field]),
            Step::SetPhase { by, phase, when } => {
                let (by, phase) = (self.by(by.as_ref()), self.operand(phase));
                format!("check.{}({by}, {phase});", phase_operation(*when))
            }
            Step::Settle => "check.settle();".to_owned(),
            Step::Charge {
                by,
                counter,
                keep_ms,
                amount,
            } => {
                let (by, amount) = (self.by(by.as_ref()), self.operand(amount));
                format!("check.charge({by}, {counter:?}, {keep_ms}, {amount});")
            }
            Step::FinishMemory { initial } => format!("check.finish_memory({initial:?});"),
        };
        self.line(depth, &statement);
    }

    fn branch(&mut self, test: &Test, then: &[Step], otherwise: &[Step], depth: usize) {
        self.line(depth, &format!("if {} {{", self.test(test)));
        self.steps(then, depth + 1);
        if !otherwise.is_empty() {
            self.line(depth, "} else {");
            self.steps(otherwise, depth + 1);
        }
        self.line(depth, "}");
    }

    /// The expression for an operand's value.
    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Field(field) => format!("check.get({})", &self.fields[*field]),
            Operand::FieldInLoop(field) => format!("check.get_in_loop({})", &self.fields[*field]),
            Operand::Item => "item".to_owned(),
            Operand::Member(object, key) => format!("{}.member({key:?})", self.operand(object)),
            Operand::Constant(value) => constant(value),
            Operand::Host(url) => format!("{}.host()", self.operand(url)),
            Operand::Domain(address) => format!("{}.domain()", self.operand(address)),
            Operand::Length(inner) => format!("{}.length()", self.operand(inner)),
            Operand::Phase { by, initial } => {
                format!("check.phase({}, {initial:?})", self.by(by.as_deref()))
            }
        }
    }

    /// The expression for the value that picks a key in memory.
    fn by(&self, by: Option<&Operand>) -> String {
        by.map_or("None".to_owned(), |by| {
            format!("Some({})", self.operand(by))
        })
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

    /// The parts with `operator` between them, grouped in parentheses if they are many.
    fn chain(&self, parts: &[Test], operator: &str) -> String {
        if parts.len() <= LONGEST_CHAIN {
            return joined(parts.iter().map(|part| self.nested(part)), operator);
        }
        let group_size = parts.len().div_ceil(LONGEST_CHAIN).max(LONGEST_CHAIN);
        let groups = parts
            .chunks(group_size)
            .map(|group| format!("({})", self.chain(group, operator)));
        joined(groups, operator)
    }

    /// The expression for whether a test holds.
    fn test(&self, test: &Test) -> String {
        match test {
            Test::Holds(operand, asked) => {
                format!("{}.{}", self.operand(operand), predicate(asked))
            }
            Test::Relates(Operand::FieldInLoop(list), Relation::Includes, wanted) => {
                let list = &self.fields[*list];
                format!("check.includes_in_loop({list}, {})", self.operand(wanted))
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
                let list = self.operand(list);
                let body = self.test(body);
                format!("{list}.items().is_some_and(|mut items| items.all(|item| {body}))")
            }
            Test::Fits {
                by,
                counter,
                window_ms,
                amount,
                cap,
            } => {
                let (by, amount) = (self.by(by.as_ref()), self.operand(amount));
                format!("check.fits({by}, {counter:?}, {window_ms}, {amount}, {cap:?})")
            }
            Test::HasRoom { by, others } => {
                format!("check.has_room({}, {others})", self.operand(by))
            }
            Test::IsAwaited => "check.is_awaited()".to_owned(),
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

/// The method call that asks a value whether the predicate holds.
fn predicate(predicate: &Predicate) -> String {
    match predicate {
        Predicate::Exists => "exists()".to_owned(),
        Predicate::Is(kind) => format!("is(Kind::{kind:?})"),
        Predicate::IsAbsolutePath => "is_absolute_path()".to_owned(),
        Predicate::IsAmount => "amount().is_some()".to_owned(),
        Predicate::OneOf(constants) => among(constants),
        Predicate::HasStrayKey(known) => format!("stray_key(|key| key.{}).exists()", among(known)),
        Predicate::FresherThan(seconds, form) => {
            let seconds = seconds.get();
            format!("fresher_than({seconds:?}, check.now(), TimeForm::{form:?})")
        }
        Predicate::InFuture(form) => format!("in_future(check.now(), TimeForm::{form:?})"),
        Predicate::Like(glob) => format!("like({glob:?})"),
        Predicate::Matches(table) => format!("matches({table:?})"),
        Predicate::Under(folder) => format!("under({folder:?})"),
    }
}
