//! Types written in the policy itself, such as `args { to: string }`.

use skillguard_grammar::ast::{self, Expr, Span, Spanned, TypeSource};

use super::{Format, Kinds, Loader, Node, NodeId, Origin, OtherKeys, Type};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::FileId;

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

impl Loader<'_> {
    /// `text` fills in the loop variables of an action.
    pub fn type_source(
        &mut self,
        file: FileId,
        source: &TypeSource,
        text: &dyn Fn(&str) -> String,
    ) -> Option<Type> {
        let inline = match source {
            TypeSource::File(name) => {
                return self.schema_file(&text(&name.node), file.at(name.span));
            }
            TypeSource::Inline(inline) => inline,
        };
        let (errors, first) = (self.report.errors, self.schemas.nodes.len());
        let root = self.inline(file, inline, inline.span, text);
        self.expand_from(first);
        self.schemas.expanded[root]
            .clone()
            .filter(|_| self.report.errors == errors)
    }

    fn inline(
        &mut self,
        file: FileId,
        of: &Spanned<ast::Type>,
        declared: Span,
        text: &dyn Fn(&str) -> String,
    ) -> NodeId {
        let source = self.sources[file].clone();
        let description = source.syntax.documentation(&source.text, declared.start);
        let mut node = Node {
            origin: Origin::Inline(file.at(declared)),
            description,
            ..Node::default()
        };
        match &of.node {
            ast::Type::Named(name) => match NAMED.iter().find(|(known, ..)| known == name) {
                Some((_, kinds, format)) => (node.kinds, node.format) = (Some(*kinds), *format),
                None => {
                    let unknown = Diagnostic::new(
                        Code::UnknownName,
                        file.at(of.span),
                        format!("there is no type `{name}`"),
                    );
                    self.report.add(unknown.suggest(
                        name,
                        NAMED.map(|(name, ..)| name),
                        str::to_owned,
                    ));
                }
            },
            ast::Type::Constant(Expr::Text(literal)) => {
                node.values = Some(vec![text(literal).into()])
            }
            ast::Type::Constant(_) => {
                node.values = serde_json::from_str(of.span.of(&source.text))
                    .ok()
                    .map(|only| vec![only])
            }
            ast::Type::List(items) => {
                (node.kinds, node.items) = (
                    Some(Kinds::ARRAY),
                    Some(self.inline(file, items, items.span, text)),
                );
            }
            ast::Type::Union(parts) => {
                node.any_of = vec![
                    parts
                        .iter()
                        .map(|part| self.inline(file, part, part.span, text))
                        .collect(),
                ];
            }
            ast::Type::Object { fields, open } => {
                node.kinds = Some(Kinds::OBJECT);
                node.other_keys = if *open {
                    OtherKeys::Typed(self.schemas.add(Node::default()))
                } else {
                    OtherKeys::Refused
                };
                for field in fields {
                    let (name, id) = (
                        &field.name.node,
                        self.inline(file, &field.of, field.name.span, text),
                    );
                    if node.properties.insert(name.clone(), id).is_some() {
                        let repeat = Diagnostic::new(
                            Code::Duplicate,
                            file.at(field.name.span),
                            format!("`{name}` is declared twice"),
                        );
                        self.report.add(repeat.help("remove one"));
                    }
                    node.keys.push(name.clone());
                    node.required
                        .extend((!field.optional).then(|| name.clone()));
                }
            }
        }
        self.schemas.add(node)
    }
}
