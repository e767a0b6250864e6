//! Writes the typed API: a struct for each object that the policy reads, and an enum of its actions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use skillguard_core::{Field, field};
use skillguard_format::Policy;
use skillguard_format::bundle::{Action, FieldType, JsonKind};
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::program::Program;
use skillguard_format::shape::Shape;
use skillguard_format::spelling::joined;

use super::names::{FieldNames, Names, markdown};

const TEXT: &str = "&'a str";
const STRINGS: &str = "&'a [&'a str]";
const JSON: &str = "Json<'a>";
const AN_OBJECT: &str = "Value::Object(\"{}\")";

pub(super) fn module(policy: &Policy, program: &Program, constants: &FieldNames) -> String {
    let mut children: HashMap<Field, Vec<Field>> = HashMap::new();
    for (number, entry) in (0..).zip(program.fields.entries()) {
        children.entry(entry.parent).or_default().push(number);
    }
    let mut writer = Writer {
        policy,
        program,
        children,
        read: policy.rules().flat_map(|rule| &rule.clauses).flat_map(|clause| clause.check.paths()).collect(),
        types: policy.fields.iter().map(|known| (&known.path, known)).collect(),
        type_names: Names::avoiding(&["Action", "Facts", "Field", "Json", "MessageType", "Option", "Some", "None", "ToValue", "Value"]),
        declarations: Vec::new(),
        reads: BTreeMap::new(),
        action: "let name = self.get(ENVELOPE_PAYLOAD_ACTION);\n        ACTIONS.iter().position(|known| name.is_text(known)).map(|position| position as u32)".to_owned(),
    };
    writer.object(field::ROOT, "self");
    writer.declarations.reverse();
    let arms = writer
        .reads
        .iter()
        .map(|(field, read)| format!("            {} => {read},\n", &constants[*field]));
    // Inlined, each look-up folds to one load. For a large policy that would only slow rustc down.
    let inline = if writer.reads.len() <= 200 {
        "always"
    } else {
        "never"
    };
    format!(
        "//! The parts of a request that this policy reads. `None` is an absent field.

use crate::engine::{{Facts, Field, Value}};
use crate::fields::*;
use crate::typed::{{Json, MessageType, ToValue}};

{}
#[doc(hidden)]
#[allow(unreachable_patterns, clippy::all)]
impl<'a> Facts<'a> for &'a Request<'a> {{
    #[inline({inline})]
    fn get(&self, field: Field) -> Value<'a> {{
        match field {{
{}            _ => Value::Absent,
        }}
    }}

    #[inline]
    fn action(&self) -> Option<u32> {{
        {}
    }}
}}
",
        writer.declarations.join("\n"),
        joined(arms, ""),
        writer.action
    )
}

struct Writer<'p> {
    policy: &'p Policy,
    program: &'p Program,
    children: HashMap<Field, Vec<Field>>,
    /// The paths whose own value a clause reads.
    read: HashSet<&'p Path>,
    types: HashMap<&'p Path, &'p FieldType>,
    type_names: Names,
    declarations: Vec<String>,
    /// The expression that gives each field's value.
    reads: BTreeMap<Field, String>,
    /// The body of `Facts::action`.
    action: String,
}

fn lifetime(types: &str) -> &'static str {
    if types.contains("<'a>") || types.contains("&'a ") {
        "<'a>"
    } else {
        ""
    }
}

fn built_in_type(number: Field) -> Option<&'static str> {
    Some(match number {
        field::NOW => "f64",
        field::CONFIRMED => "bool",
        field::TYPE => "MessageType",
        field::ID | field::SENDER_ID => TEXT,
        field::MEMORY | field::VERSION | field::TIMESTAMP => "Option<Json<'a>>",
        field::HOP_COUNT => "Option<i64>",
        field::RECIPIENT_ID
        | field::TASK_ID
        | field::CONTEXT_ID
        | field::TASK_STATE
        | field::AGENT_STATE => "Option<&'a str>",
        _ => return None,
    })
}

fn type_of_field(known: &FieldType) -> &'static str {
    match (known.kinds.as_slice(), known.items.as_slice()) {
        ([JsonKind::String], _) => TEXT,
        ([JsonKind::Boolean], _) => "bool",
        ([JsonKind::Integer], _) => "i64",
        ([JsonKind::Integer, JsonKind::Fraction], _) => "f64",
        ([JsonKind::Array], [JsonKind::String]) => STRINGS,
        _ => JSON,
    }
}

fn type_of_shape(shape: &Shape) -> &'static str {
    match shape.without_bounds() {
        Shape::String | Shape::Url | Shape::Path | Shape::DateTime => TEXT,
        Shape::OneOf(values) if values.iter().all(|value| value.is_string()) => TEXT,
        Shape::Bool => "bool",
        Shape::Integer => "i64",
        Shape::Number => "f64",
        Shape::List(items) if type_of_shape(items) == TEXT => STRINGS,
        _ => JSON,
    }
}

impl Writer<'_> {
    fn key(&self, field: Field) -> &str {
        &self.program.fields.entries()[field as usize].key
    }

    fn children(&self, field: Field) -> Vec<Field> {
        self.children.get(&field).cloned().unwrap_or_default()
    }

    /// Declares the struct for an object, and returns its type.
    fn object(&mut self, object: Field, access: &str) -> String {
        let path = self.program.fields.path(object);
        let title = if object == field::ROOT {
            "request".to_owned()
        } else {
            self.key(object).to_owned()
        };
        let (name, mut names, mut members, mut types) = (
            self.type_names.camel(&title),
            Names::avoiding(&[]),
            String::new(),
            String::new(),
        );
        self.reads.insert(object, AN_OBJECT.to_owned());
        for child in self.children(object) {
            if object == field::PAYLOAD && self.key(child) == "args" {
                continue;
            }
            let member = names.snake(if child == field::TYPE {
                "message_type"
            } else {
                self.key(child)
            });
            let of = self.member(child, &format!("{access}.{member}"));
            let child_path = self.program.fields.path(child);
            let about = self
                .types
                .get(&child_path)
                .map_or("", |known| &known.description);
            let doc = markdown(&format!(
                "{child_path}{}{about}",
                if about.is_empty() { "" } else { ": " }
            ));
            _ = writeln!(members, "    /// {doc}\n    pub {member}: {of},");
            types.push_str(&of);
        }
        let about = if object == field::ROOT {
            "A request. Only its envelope comes from the sender".to_owned()
        } else {
            markdown(&path.to_string())
        };
        let of = name + lifetime(&types);
        self.declarations.push(format!(
            "/// {about}.\n#[derive(Clone, Copy, Debug, Default)]\npub struct {of} {{\n{members}}}\n"
        ));
        of
    }

    fn member(&mut self, member: Field, access: &str) -> String {
        let path = self.program.fields.path(member);
        if member == field::ACTION {
            return format!("Option<{}>", self.actions(access));
        }
        let is_struct = match member {
            field::ENVELOPE | field::STATE | field::HOLES => true,
            field::PAYLOAD => !self.payload_is_read_whole(),
            _ => {
                path.is_state() && self.children.contains_key(&member) && !self.read.contains(&path)
            }
        };
        if is_struct {
            return self.object(member, access);
        }
        self.leaf(member, format!("{access}.value()"));
        let own = self
            .types
            .get(&path)
            .map_or(JSON, |known| type_of_field(known));
        built_in_type(member).map_or(format!("Option<{own}>"), str::to_owned)
    }

    /// Then no struct can stand for the payload, and it is given as JSON.
    fn payload_is_read_whole(&self) -> bool {
        let payload = self
            .policy
            .envelope
            .iter()
            .flat_map(Shape::fields)
            .find(|field| field.name == "payload");
        let narrows_arguments = payload.is_some_and(|payload| match &payload.shape {
            Shape::Object { fields, .. } => fields.iter().any(|field| field.name == "args"),
            _ => true,
        });
        narrows_arguments
            || self.read.contains(&Path::of(&ARGS))
            || self.read.contains(&Path::of(&ARGS[..2]))
            || self.program.fields.entries()[field::PAYLOAD as usize].read_whole
    }

    /// Whatever lies below a value is looked up in it.
    fn leaf(&mut self, field: Field, read: String) {
        for child in self.children(field) {
            self.leaf(child, format!("{read}.member({:?})", self.key(child)));
        }
        self.reads.insert(field, read);
    }

    /// The arguments of an action: those that it declares, and any others that its clauses read.
    fn arguments<'a>(&self, action: &'a Action) -> Vec<(&'a str, String)> {
        let declared = action.args.iter().flat_map(Shape::fields).map(|field| {
            let of = type_of_shape(&field.shape);
            (
                field.name.as_str(),
                if field.required {
                    of.to_owned()
                } else {
                    format!("Option<{of}>")
                },
            )
        });
        let mut arguments: Vec<_> = declared.collect();
        if !matches!(action.args, Some(Shape::Object { open: false, .. })) {
            let paths = action
                .rule
                .clauses
                .iter()
                .flat_map(|clause| clause.check.paths());
            for name in paths.filter_map(|path| path.after(&ARGS)?.first()) {
                if !arguments.iter().any(|(known, _)| known == name) {
                    arguments.push((name, format!("Option<{JSON}>")));
                }
            }
        }
        arguments
    }

    /// Declares the enum of actions, and returns its type.
    fn actions(&mut self, access: &str) -> String {
        let args = self.program.fields.find(field::PAYLOAD, "args");
        let (mut names, mut variants, mut types, mut positions) = (
            Names::avoiding(&[]),
            String::new(),
            String::new(),
            String::new(),
        );
        let mut arms: BTreeMap<Field, String> = BTreeMap::new();
        for (position, action) in self.policy.actions.iter().enumerate() {
            let (variant, mut members, mut list) = (
                names.camel(&action.name),
                Names::avoiding(&[]),
                String::new(),
            );
            for (name, of) in self.arguments(action) {
                let member = members.snake(name);
                _ = writeln!(
                    list,
                    "        /// The argument {}.\n        {member}: {of},",
                    markdown(name)
                );
                types.push_str(&of);
                if let Some(field) = args.and_then(|args| self.program.fields.find(args, name)) {
                    _ = write!(
                        arms.entry(field).or_default(),
                        "Some(Action::{variant} {{ {member}, .. }}) => {member}.value(), "
                    );
                }
            }
            let about = markdown(&format!(
                "{}{}{}",
                action.name,
                if action.description.is_empty() {
                    ""
                } else {
                    ": "
                },
                action.description
            ));
            let list = if list.is_empty() {
                list
            } else {
                format!(" {{\n{list}    }}")
            };
            _ = writeln!(variants, "    /// The action {about}\n    {variant}{list},");
            _ = writeln!(
                positions,
                "            Some(Action::{variant} {{ .. }}) => Some({position}),"
            );
        }
        for (field, arms) in arms {
            self.leaf(
                field,
                format!("(match {access} {{ {arms}_ => Value::Absent }})"),
            );
            self.reads
                .entry(field)
                .and_modify(|read| *read = read[1..read.len() - 1].to_owned());
        }
        self.reads
            .extend(args.map(|args| (args, AN_OBJECT.to_owned())));
        self.reads.insert(
            field::ACTION,
            "self.action().map(|position| ACTIONS[position as usize]).value()".to_owned(),
        );
        self.action = format!("match {access} {{\n{positions}            _ => None,\n        }}");
        let of = "Action".to_owned() + lifetime(&types);
        self.declarations.push(format!("/// An action, with its arguments.\n#[derive(Clone, Copy, Debug)]\npub enum {of} {{\n{variants}}}\n"));
        of
    }
}
