//! Types written in the policy itself, such as `args { to: string }`.

use skillguard_grammar::ast::{self, Expr, Span, Spanned, TypeField};

use super::{Format, Kinds, Loader, Node, NodeId, Origin, OtherKeys, Type};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};

/// The types that have a name in the policy language.
const NAMED: [(&str, Kinds, Format); 8] = [
    ("string", Kinds::STRING, Format::Plain),
    ("number", Kinds::NUMBER, Format::Plain),
    ("integer", Kinds::INTEGER, Format::Plain),
    ("bool", Kinds::BOOLEAN, Format::Plain),
    ("url", Kinds::STRING, Format::Url),
    ("path", Kinds::STRING, Format::Path),
    (
        "timestamp",
        Kinds::NUMBER.or(Kinds::STRING),
        Format::DateTime,
    ),
    ("any", Kinds::ANY, Format::Plain),
];

/// Fills in an action's loop variables in a string.
type Fill<'f> = &'f dyn Fn(&str) -> String;

impl Loader<'_> {
    /// The type that is written in `file`, unless it has an error.
    pub fn inline_type(
        &mut self,
        file: FileId,
        written: &Spanned<ast::Type>,
        fill: Fill<'_>,
    ) -> Option<Type> {
        self.build_type(|loader| loader.inline_node(file, written, written.span, fill))
    }

    /// `declared` is what messages point at and a `///` comment stands before: the name of a field,
    /// or else the type itself.
    fn inline_node(
        &mut self,
        file: FileId,
        written: &Spanned<ast::Type>,
        declared: Span,
        fill: Fill<'_>,
    ) -> NodeId {
        let source = self.sources[file].clone();
        let mut node = Node {
            origin: Origin::Inline(file.at(declared)),
            description: source.syntax.documentation(&source.text, declared.start),
            ..Node::default()
        };
        match &written.node {
            ast::Type::Named(name) => self.read_named(file.at(written.span), name, &mut node),
            ast::Type::Constant(Expr::Text(text)) => node.values = Some(vec![fill(text).into()]),
            ast::Type::Constant(_) => {
                // A number, `true`, `false` or `null` is spelled as in JSON.
                if let Ok(only) = serde_json::from_str(written.span.of(&source.text)) {
                    node.values = Some(vec![only]);
                }
            }
            ast::Type::List(items) => {
                node.kinds = Some(Kinds::ARRAY);
                node.items = Some(self.inline_node(file, items, items.span, fill));
            }
            ast::Type::Union(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.inline_node(file, part, part.span, fill));
                node.any_of.push(parts.collect());
            }
            ast::Type::Object { fields, open } => {
                node.kinds = Some(Kinds::OBJECT);
                node.other_keys = if *open {
                    OtherKeys::Typed(self.schemas.add(Node::default()))
                } else {
                    OtherKeys::Refused
                };
                for field in fields {
                    self.read_field(file, field, fill, &mut node);
                }
            }
        }
        self.schemas.add(node)
    }

    fn read_named(&mut self, at: Location, name: &str, node: &mut Node) {
        if let Some((_, kinds, format)) = NAMED.into_iter().find(|(known, ..)| *known == name) {
            node.kinds = Some(kinds);
            node.format = format;
            return;
        }
        let known = NAMED.map(|(known, ..)| known);
        let unknown = Diagnostic::new(Code::UnknownName, at, format!("there is no type `{name}`"));
        self.report.add(unknown.suggest(name, known, str::to_owned));
    }

    fn read_field(&mut self, file: FileId, field: &TypeField, fill: Fill<'_>, object: &mut Node) {
        let name = &field.name.node;
        let id = self.inline_node(file, &field.of, field.name.span, fill);
        if object.properties.insert(name.clone(), id).is_some() {
            let message = format!("`{name}` is declared twice");
            let repeat = Diagnostic::new(Code::Duplicate, file.at(field.name.span), message);
            self.report.add(repeat.help("remove one"));
        }
        object.keys.push(name.clone());
        if !field.optional {
            object.required.insert(name.clone());
        }
    }
}
