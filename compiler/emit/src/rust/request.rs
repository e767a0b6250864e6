//! Writes `request.rs`, the typed API: a struct for each object that the policy reads, an enum of
//! its actions, and the code that reads each field out of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use skillguard_core::{Field, field};
use skillguard_format::Policy;
use skillguard_format::bundle::{Action, FieldType};
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::program::Layout;
use skillguard_format::shape::Shape;

use super::comments::{described, markdown};
use super::names::{FieldNames, Names};
use super::types;

/// The value of a field that is a struct. Clauses only ever ask whether it is an object.
const AN_OBJECT: &str = "Value::Object(\"{}\")";

/// The types that the module names for itself, which no struct may be called.
const TAKEN_TYPE_NAMES: [&str; 10] = [
    "Action",
    "Facts",
    "Field",
    "Json",
    "MessageType",
    "Option",
    "Some",
    "None",
    "ToValue",
    "Value",
];

/// The body of `Facts::action` when the payload is JSON, and so there is no enum of actions.
const FIND_ACTION_BY_NAME: &str = "let name = self.get(ENVELOPE_PAYLOAD_ACTION);
        ACTIONS.iter().position(|known| name.is_text(known)).map(|position| position as u32)";

/// Up to this many fields `Facts::get` is inlined, so that each look-up folds to one load. For a
/// larger policy that would only slow rustc down.
const MOST_INLINED_FIELDS: usize = 200;

pub(super) fn module(policy: &Policy, layout: &Layout, constants: &FieldNames) -> String {
    let mut writer = Writer::new(policy, layout);
    writer.declare_struct(field::ROOT, "self");

    // A struct is finished after its members, and a reader wants the outermost first.
    writer.declarations.reverse();
    let declarations = writer.declarations.join("\n");
    let mut arms = String::new();
    for (field, getter) in &writer.getters {
        arms += &format!("            {} => {getter},\n", &constants[*field]);
    }
    let inline = if writer.getters.len() <= MOST_INLINED_FIELDS {
        "always"
    } else {
        "never"
    };
    let find_action = writer.find_action;
    format!(
        "//! The parts of a request that this policy reads. `None` is an absent field.

use crate::engine::{{Facts, Field, Value}};
use crate::fields::*;
use crate::typed::{{Json, MessageType, ToValue}};

{declarations}
#[doc(hidden)]
#[allow(unreachable_patterns, clippy::all)]
impl<'a> Facts<'a> for &'a Request<'a> {{
    #[inline({inline})]
    fn get(&self, field: Field) -> Value<'a> {{
        match field {{
{arms}            _ => Value::Absent,
        }}
    }}

    #[inline]
    fn action(&self) -> Option<u32> {{
        {find_action}
    }}
}}
"
    )
}

/// Walks the policy's fields from the top of the request. A method's `access` is the Rust expression
/// for the place that it is at, such as `self.state.door`.
struct Writer<'p> {
    policy: &'p Policy,
    layout: &'p Layout,
    children: HashMap<Field, Vec<Field>>,
    /// The paths that a clause reads, as against those that it only passes through.
    read_paths: HashSet<&'p Path>,
    /// What the schemas say of each path.
    schema_types: HashMap<&'p Path, &'p FieldType>,
    type_names: Names,
    /// The structs and the enum so far.
    declarations: Vec<String>,
    /// The expression that gives each field's value.
    getters: BTreeMap<Field, String>,
    /// The body of `Facts::action`.
    find_action: String,
}

impl<'p> Writer<'p> {
    fn new(policy: &'p Policy, layout: &'p Layout) -> Writer<'p> {
        let mut children: HashMap<Field, Vec<Field>> = HashMap::new();
        for (number, entry) in (0..).zip(layout.fields.entries()) {
            children.entry(entry.parent).or_default().push(number);
        }
        let clauses = policy.rules().flat_map(|rule| &rule.clauses);
        let schema_types = policy.fields.iter().map(|known| (&known.path, known));
        Writer {
            policy,
            layout,
            children,
            read_paths: clauses.flat_map(|clause| clause.check.paths()).collect(),
            schema_types: schema_types.collect(),
            type_names: Names::avoiding(&TAKEN_TYPE_NAMES),
            declarations: Vec::new(),
            getters: BTreeMap::new(),
            find_action: FIND_ACTION_BY_NAME.to_owned(),
        }
    }

    fn key(&self, field: Field) -> &'p str {
        &self.layout.fields.entries()[field as usize].key
    }

    fn children(&self, field: Field) -> Vec<Field> {
        self.children.get(&field).cloned().unwrap_or_default()
    }

    /// Declares the struct for an object, and returns its type.
    fn declare_struct(&mut self, object: Field, access: &str) -> String {
        let name = self.type_names.camel(self.key(object));
        self.getters.insert(object, AN_OBJECT.to_owned());

        let mut member_names = Names::default();
        let mut members = String::new();
        let mut borrows = false;
        for child in self.children(object) {
            // The arguments are in the enum of actions.
            if object == field::PAYLOAD && self.key(child) == "args" {
                continue;
            }
            let member = if child == field::TYPE {
                member_names.snake("message_type")
            } else {
                member_names.snake(self.key(child))
            };
            let member_type = self.declare_member(child, &format!("{access}.{member}"));
            let doc = self.member_doc(child);
            members += &format!("    /// {doc}\n    pub {member}: {member_type},\n");
            borrows |= types::borrows(&member_type);
        }

        let doc = if object == field::ROOT {
            "A request. Only its envelope comes from the sender".to_owned()
        } else {
            markdown(&self.layout.fields.path(object).to_string())
        };
        let struct_type = types::with_lifetime(&name, borrows);
        self.declarations.push(format!(
            "/// {doc}.
#[derive(Clone, Copy, Debug, Default)]
pub struct {struct_type} {{
{members}}}
"
        ));
        struct_type
    }

    /// The member's path, and what its schema says that it is.
    fn member_doc(&self, member: Field) -> String {
        let path = self.layout.fields.path(member);
        let known = self.schema_types.get(&path);
        let description = known.map_or("", |known| &known.description);
        described(&path.to_string(), description)
    }

    /// Declares whatever a struct's member needs, and returns its type.
    fn declare_member(&mut self, member: Field, access: &str) -> String {
        if member == field::ACTION {
            return types::optional(&self.declare_actions(access));
        }
        let path = self.layout.fields.path(member);
        let is_struct = match member {
            field::ENVELOPE | field::STATE | field::HOLES => true,
            field::PAYLOAD => !self.payload_is_read_whole(),
            _ => {
                let has_children = self.children.contains_key(&member);
                path.is_state() && has_children && !self.read_paths.contains(&path)
            }
        };
        if is_struct {
            return self.declare_struct(member, access);
        }
        self.add_getter(member, format!("{access}.value()"));
        if let Some(built_in) = types::of_built_in(member) {
            return built_in.to_owned();
        }
        match self.schema_types.get(&path) {
            Some(known) => types::optional(types::of_field(known)),
            None => types::optional(types::JSON),
        }
    }

    /// Whether the policy looks at the payload or its arguments as a whole. No struct can then stand
    /// for the payload, and it is given as JSON.
    fn payload_is_read_whole(&self) -> bool {
        let mut envelope_fields = self.policy.envelope.iter().flat_map(Shape::fields);
        let payload = envelope_fields.find(|field| field.name == "payload");
        let schema_narrows_arguments = payload.is_some_and(|payload| {
            let is_object = matches!(payload.shape, Shape::Object { .. });
            let mut fields = payload.shape.fields().iter();
            !is_object || fields.any(|field| field.name == "args")
        });
        let reads = |keys: &[&str]| self.read_paths.contains(&Path::of(keys));
        schema_narrows_arguments
            || reads(&ARGS)
            || reads(&["envelope", "payload"])
            || self.layout.fields.entries()[field::PAYLOAD as usize].read_whole
    }

    /// Notes the expression for a field's value. The fields below it are looked up in that value.
    fn add_getter(&mut self, field: Field, getter: String) {
        self.add_getters_below(field, &getter);
        self.getters.insert(field, getter);
    }

    fn add_getters_below(&mut self, field: Field, value: &str) {
        for child in self.children(field) {
            self.add_getter(child, format!("{value}.member({:?})", self.key(child)));
        }
    }

    /// Declares the enum of actions, and returns its type.
    fn declare_actions(&mut self, access: &str) -> String {
        let mut variant_names = Names::default();
        let variants: Vec<Variant<'_>> = self
            .policy
            .actions
            .iter()
            .map(|action| Variant::new(action, variant_names.camel(&action.name)))
            .collect();
        self.add_argument_getters(&variants, access);

        let name_getter = "self.action().map(|position| ACTIONS[position as usize]).value()";
        self.getters.insert(field::ACTION, name_getter.to_owned());
        let mut arms = String::new();
        for (position, Variant { name, .. }) in variants.iter().enumerate() {
            arms += &format!("            Some(Action::{name} {{ .. }}) => Some({position}),\n");
        }
        self.find_action = format!("match {access} {{\n{arms}            _ => None,\n        }}");

        let mut arguments = variants.iter().flat_map(|variant| &variant.arguments);
        let borrows = arguments.any(|argument| types::borrows(&argument.rust_type));
        let enum_type = types::with_lifetime("Action", borrows);
        let body: String = variants.iter().map(Variant::declaration).collect();
        self.declarations.push(format!(
            "/// An action, with its arguments.
#[derive(Clone, Copy, Debug)]
pub enum {enum_type} {{
{body}}}
"
        ));
        enum_type
    }

    /// Notes how to get each argument that the policy reads, from whichever action has it.
    fn add_argument_getters(&mut self, variants: &[Variant<'_>], access: &str) {
        let fields = &self.layout.fields;
        let Some(args) = fields.find(field::PAYLOAD, "args") else {
            return;
        };
        let mut arms_by_field: BTreeMap<Field, String> = BTreeMap::new();
        for variant in variants {
            for Argument { key, member, .. } in &variant.arguments {
                if let Some(field) = fields.find(args, key) {
                    let pattern = format!("Some(Action::{} {{ {member}, .. }})", variant.name);
                    let arms = arms_by_field.entry(field).or_default();
                    *arms += &format!("{pattern} => {member}.value(), ");
                }
            }
        }
        for (field, arms) in arms_by_field {
            let getter = format!("match {access} {{ {arms}_ => Value::Absent }}");
            self.add_getters_below(field, &format!("({getter})"));
            self.getters.insert(field, getter);
        }
        self.getters.insert(args, AN_OBJECT.to_owned());
    }
}

/// An action, as a variant of the generated enum.
struct Variant<'p> {
    action: &'p Action,
    name: String,
    arguments: Vec<Argument<'p>>,
}

/// An argument, as a member of its action's variant.
struct Argument<'p> {
    /// Its name in the policy.
    key: &'p str,
    /// Its name in Rust.
    member: String,
    rust_type: String,
}

impl<'p> Variant<'p> {
    /// The variant has the arguments that the action declares. If the action lets others through, it
    /// also has those that its clauses read.
    fn new(action: &'p Action, name: String) -> Variant<'p> {
        let mut member_names = Names::default();
        let mut arguments = Vec::new();
        for declared in action.args.iter().flat_map(Shape::fields) {
            let present_type = types::of_shape(&declared.shape);
            let rust_type = if declared.required {
                present_type.to_owned()
            } else {
                types::optional(present_type)
            };
            arguments.push(Argument {
                key: &declared.name,
                member: member_names.snake(&declared.name),
                rust_type,
            });
        }
        let refuses_others = matches!(action.args, Some(Shape::Object { open: false, .. }));
        if !refuses_others {
            let clauses = action.rule.clauses.iter();
            let paths = clauses.flat_map(|clause| clause.check.paths());
            for key in paths.filter_map(|path| path.after(&ARGS)?.first()) {
                if !arguments.iter().any(|argument| argument.key == key) {
                    arguments.push(Argument {
                        key,
                        member: member_names.snake(key),
                        rust_type: types::optional(types::JSON),
                    });
                }
            }
        }
        Variant {
            action,
            name,
            arguments,
        }
    }

    fn declaration(&self) -> String {
        let doc = described(&self.action.name, &self.action.description);
        let mut code = format!("    /// The action {doc}\n    {}", self.name);
        if !self.arguments.is_empty() {
            code += " {\n";
            for argument in &self.arguments {
                code += &format!("        /// The argument {}.\n", markdown(argument.key));
                code += &format!("        {}: {},\n", argument.member, argument.rust_type);
            }
            code += "    }";
        }
        code + ",\n"
    }
}
