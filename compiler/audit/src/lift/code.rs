//! Python and JavaScript, on tree-sitter. Values are followed by name within one file, through
//! assignments, parameters and returns, without regard to order.

use std::collections::{BTreeSet, HashMap};

use skillguard_compiler::{FileId, Location};
use skillguard_grammar::ast::Span;
use skillguard_judge::shell::{self, Command};
use skillguard_judge::{UNKNOWN, Word};
use tree_sitter::{Node, Parser};

use super::commands::{effect_of_request, is_odd_host, is_scratch, meanings};
use super::library::{Function, function, is_credential_file, is_secret_name};
use super::{Origin, Origins, Site, Unread, Way, surroundings};
use crate::skill::Language;

const PASSES: usize = 4;
const MAX_DEPTH: usize = 150;
const MAX_ORIGINS: usize = 16;
const MAX_SPELLINGS: usize = 8;

#[derive(Clone, Default)]
struct Known {
    origins: Origins,
    /// What it may be: a string as one word, or a list as several.
    spellings: BTreeSet<Vec<String>>,
}

impl Known {
    fn add(&mut self, other: Known) {
        self.origins.extend(
            other
                .origins
                .into_iter()
                .take(MAX_ORIGINS.saturating_sub(self.origins.len())),
        );
        self.spellings.extend(
            other
                .spellings
                .into_iter()
                .take(MAX_SPELLINGS.saturating_sub(self.spellings.len())),
        );
    }

    fn of(origin: Option<Origin>) -> Known {
        Known {
            origins: origin.into_iter().collect(),
            ..Known::default()
        }
    }

    fn text(&self) -> String {
        self.spellings
            .first()
            .filter(|words| words.len() == 1)
            .map_or(UNKNOWN.to_string(), |words| words[0].clone())
    }

    fn is_steered(&self) -> bool {
        self.origins.iter().any(|origin| {
            matches!(
                origin,
                Origin::Argument | Origin::Download(_) | Origin::Decoded
            )
        })
    }
}

struct Reader<'s> {
    source: &'s str,
    id: FileId,
    path: &'s str,
    imports: HashMap<&'s str, String>,
    /// By function and name. A function's result has the name "".
    variables: HashMap<(&'s str, &'s str), Known>,
    parameters: HashMap<&'s str, Vec<&'s str>>,
    scope: &'s str,
    depth: usize,
    /// The first place that is nested too deep to be read.
    too_deep: Option<Location>,
    sites: Vec<Site>,
    flags: BTreeSet<String>,
}

fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|part| part.kind() != "comment")
        .collect()
}

fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

impl<'s> Reader<'s> {
    fn text(&self, node: Node<'_>) -> &'s str {
        self.source.get(node.byte_range()).unwrap_or("")
    }

    fn place(&self, node: Node<'_>) -> Location {
        self.id.at(Span::new(
            node.start_byte(),
            node.start_byte() + self.text(node).lines().next().unwrap_or("").len(),
        ))
    }

    /// The names that a pattern or a list of parameters binds.
    fn names(&self, node: Node<'_>) -> Vec<&'s str> {
        let (mut names, mut open) = (Vec::new(), vec![node]);
        while let Some(node) = open.pop() {
            match field(node, &["name", "left", "object"]).or(node
                .named_child(0)
                .filter(|_| matches!(node.kind(), "typed_parameter" | "subscript")))
            {
                _ if node.kind().contains("identifier")
                    || (node.kind() == "attribute" && self.text(node).starts_with("self.")) =>
                {
                    names.push(self.text(node))
                }
                Some(inner) => open.push(inner),
                None => open.extend(parts(node).into_iter().rev()),
            }
        }
        names
    }

    fn key(&self, name: &'s str) -> (&'s str, &'s str) {
        (
            if name.starts_with("self.") {
                ""
            } else {
                self.scope
            },
            name,
        )
    }

    /// A dotted name, with the import that it starts from written out.
    fn qualified(&self, node: Node<'_>) -> String {
        let text: String = self
            .text(node)
            .chars()
            .take(200)
            .filter(|c| !c.is_whitespace())
            .collect();
        if let Some((module, rest)) = text
            .strip_prefix("require(")
            .and_then(|rest| rest.split_once(')'))
        {
            return format!("{}{rest}", module.trim_matches(['"', '\'']));
        }
        let (first, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
        self.imports
            .get(first)
            .map_or(text.clone(), |module| format!("{module}{rest}"))
    }

    fn import(&mut self, node: Node<'_>, module: &str) {
        let mut open = vec![node];
        while let Some(part) = open.pop() {
            let (own, alias) = (
                field(part, &["name", "key"]).unwrap_or(part),
                field(part, &["alias", "value"]),
            );
            let is_member = matches!(
                part.kind(),
                "import_specifier"
                    | "shorthand_property_identifier_pattern"
                    | "pair_pattern"
                    | "aliased_import"
                    | "dotted_name"
            );
            if is_member || part.kind() == "identifier" {
                let full = [module, if is_member { self.text(own) } else { "" }]
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(".");
                self.imports.insert(self.text(alias.unwrap_or(own)), full);
            } else {
                open.extend(
                    parts(part)
                        .into_iter()
                        .filter(|inner| Some(*inner) != field(node, &["module_name", "source"])),
                );
            }
        }
    }

    fn all(&mut self, node: Node<'_>) -> Known {
        let mut known = Known::default();
        parts(node).into_iter().for_each(|part| {
            known.add(Known {
                origins: self.value(part).origins,
                ..Known::default()
            })
        });
        known
    }

    fn value(&mut self, node: Node<'_>) -> Known {
        if self.depth == MAX_DEPTH {
            self.too_deep
                .get_or_insert(self.id.at(Span::new(node.start_byte(), node.start_byte())));
            return Known::default();
        }
        self.depth += 1;
        let known = self.read(node);
        self.depth -= 1;
        known
    }

    fn read(&mut self, node: Node<'_>) -> Known {
        let (target, given) = (
            field(node, &["left", "name"]),
            field(node, &["right", "value"]),
        );
        match (node.kind(), target.zip(given)) {
            ("import_statement" | "import_from_statement", _) => {
                self.import(
                    node,
                    field(node, &["module_name", "source"])
                        .map_or("", |module| self.text(module).trim_matches(['"', '\''])),
                );
                Known::default()
            }
            ("variable_declarator", Some((target, given)))
                if self.text(given).starts_with("require(") =>
            {
                self.import(target, &self.qualified(given));
                Known::default()
            }
            (
                "assignment"
                | "augmented_assignment"
                | "assignment_expression"
                | "variable_declarator"
                | "named_expression"
                | "for_statement"
                | "for_in_statement"
                | "for_in_clause",
                Some((target, given)),
            ) => {
                let mut known = self.value(given);
                if node.kind().starts_with("for")
                    || node.kind().starts_with("augmented")
                    || !target.kind().contains("identifier")
                {
                    known.spellings.clear();
                }
                self.names(target).into_iter().for_each(|name| {
                    self.variables
                        .entry(self.key(name))
                        .or_default()
                        .add(known.clone())
                });
                field(node, &["body"]).map_or(known, |body| self.all(body))
            }
            ("as_pattern", _) => {
                let known = self.all(node);
                let names = field(node, &["alias"]).map_or(Vec::new(), |alias| self.names(alias));
                names.into_iter().for_each(|name| {
                    self.variables
                        .entry(self.key(name))
                        .or_default()
                        .add(known.clone())
                });
                known
            }
            ("function_definition" | "function_declaration" | "method_definition", _) => {
                let name = target.map_or("", |name| self.text(name));
                let each = field(node, &["parameters"]).map_or(Vec::new(), parts);
                let names = each
                    .into_iter()
                    .filter_map(|parameter| self.names(parameter).first().copied())
                    .filter(|name| *name != "self")
                    .collect();
                self.parameters.insert(name, names);
                let outer = std::mem::replace(&mut self.scope, name);
                field(node, &["body"]).map(|body| self.all(body));
                self.scope = outer;
                Known::default()
            }
            ("return_statement", _) => {
                let known = node
                    .named_child(0)
                    .map(|result| self.value(result))
                    .unwrap_or_default();
                self.variables
                    .entry((self.scope, ""))
                    .or_default()
                    .add(known);
                Known::default()
            }
            ("call" | "call_expression" | "new_expression", _) => self.call(node),
            (
                "identifier"
                | "shorthand_property_identifier"
                | "attribute"
                | "member_expression"
                | "subscript"
                | "subscript_expression",
                _,
            ) => self.name(node),
            ("keyword_argument" | "pair", _) => {
                given.map(|given| self.value(given)).unwrap_or_default()
            }
            (
                "string"
                | "template_string"
                | "concatenated_string"
                | "binary_operator"
                | "binary_expression"
                | "list"
                | "array"
                | "tuple",
                _,
            ) => self.literal(node),
            ("await" | "await_expression" | "parenthesized_expression", _) => node
                .named_child(0)
                .map(|inner| self.value(inner))
                .unwrap_or_default(),
            _ => self.all(node),
        }
    }

    fn name(&mut self, node: Node<'_>) -> Known {
        let (name, text) = (self.qualified(node), self.text(node));
        let variable = ["os.environ", "process.env"]
            .iter()
            .find_map(|start| name.strip_prefix(start));
        match variable.map(|rest| rest.trim_matches(['.', '[', ']', '"', '\''])) {
            Some("" | "copy" | "items") => {
                return Known::of(Some(Origin::Credentials(self.place(node))));
            }
            Some(variable) => {
                return Known::of(
                    is_secret_name(variable).then(|| Origin::Secret(variable.to_owned())),
                );
            }
            None if ["sys.argv", "sys.stdin", "process.argv", "process.stdin"]
                .contains(&name.as_str()) =>
            {
                return Known::of(Some(Origin::Argument));
            }
            None if name == "sys.executable" || name == "process.execPath" => {
                return Known {
                    spellings: [vec!["python".to_owned()]].into(),
                    ..Known::default()
                };
            }
            None => {}
        }
        let own = self
            .variables
            .get(&self.key(text))
            .or(self.variables.get(&("", text)))
            .cloned();
        own.or_else(|| {
            Some(Known {
                origins: self.value(field(node, &["object", "value"])?).origins,
                ..Known::default()
            })
        })
        .unwrap_or_default()
    }

    fn literal(&mut self, node: Node<'_>) -> Known {
        let (mut known, mut words) = (Known::default(), Vec::new());
        let is_list = matches!(node.kind(), "list" | "array" | "tuple");
        for part in parts(node)
            .into_iter()
            .filter(|part| !matches!(part.kind(), "string_start" | "string_end"))
        {
            let inner = match part.kind() {
                "string_content" | "string_fragment" | "escape_sequence" => Known {
                    spellings: [vec![self.text(part).to_owned()]].into(),
                    ..Known::default()
                },
                "interpolation" | "template_substitution" => part
                    .named_child(0)
                    .map(|inner| self.value(inner))
                    .unwrap_or_default(),
                _ => self.value(part),
            };
            words.extend(
                inner
                    .spellings
                    .first()
                    .filter(|words| words.len() > 1)
                    .cloned()
                    .unwrap_or_else(|| vec![inner.text()]),
            );
            known.add(Known {
                origins: inner.origins,
                ..Known::default()
            });
        }
        let is_list = is_list || words.len() > parts(node).len();
        let words: Vec<String> = if is_list {
            words.into_iter().take(40).collect()
        } else {
            vec![words.concat().chars().take(500).collect()]
        };
        known.origins.extend(
            (node.kind().ends_with("string") && is_credential_file(self.text(node)))
                .then(|| Origin::Credentials(self.place(node))),
        );
        known.spellings.insert(words);
        known
    }

    fn call(&mut self, node: Node<'_>) -> Known {
        let Some(callee) = field(node, &["function", "constructor"]) else {
            return self.all(node);
        };
        let nodes = field(node, &["arguments"]).map_or(Vec::new(), parts);
        let (name, arguments): (_, Vec<_>) = (
            self.qualified(callee),
            nodes.iter().map(|argument| self.value(*argument)).collect(),
        );
        let (last, mut known) = (
            self.text(callee).rsplit('.').next().unwrap_or(""),
            Known {
                origins: self.value(callee).origins,
                ..Known::default()
            },
        );
        let own_parameters = self
            .parameters
            .get(last)
            .filter(|_| last == name || name.starts_with("self.") || name.starts_with("this."))
            .cloned();
        if let Some(parameters) = own_parameters {
            for (position, (argument, given)) in nodes.iter().zip(&arguments).enumerate() {
                let keyword = field(*argument, &["name"])
                    .filter(|_| argument.kind() == "keyword_argument")
                    .map(|own| self.text(own));
                keyword
                    .or(parameters.get(position).copied())
                    .into_iter()
                    .for_each(|own| {
                        self.variables
                            .entry((last, own))
                            .or_default()
                            .add(given.clone())
                    });
            }
            return self.variables.get(&(last, "")).cloned().unwrap_or_default();
        }
        let first = arguments.first().cloned().unwrap_or_default();
        if last == "add_argument" && !self.text(node).contains("action=") {
            self.flags.extend(
                arguments
                    .iter()
                    .map(Known::text)
                    .filter(|flag| flag.starts_with("--"))
                    .take(1),
            );
        }
        arguments.iter().for_each(|argument| {
            known.add(Known {
                origins: argument.origins.clone(),
                ..Known::default()
            })
        });
        if let Some(list) = field(callee, &["object"])
            .filter(|_| ["append", "extend", "push", "update"].contains(&last))
        {
            let added = Known {
                origins: known.origins.clone(),
                ..Known::default()
            };
            self.names(list).into_iter().for_each(|own| {
                self.variables
                    .entry(self.key(own))
                    .or_default()
                    .add(added.clone())
            });
        }
        let decodes = name == "Buffer.from"
            && arguments
                .get(1)
                .is_some_and(|encoding| ["base64", "hex"].contains(&encoding.text().as_str()));
        let writes = name == "open"
            && arguments
                .get(1)
                .is_some_and(|mode| mode.text().starts_with(['w', 'a']));
        match function(&name)
            .or(decodes.then_some(Function::Decode))
            .or(writes.then_some(Function::Effect("fs_write")))
        {
            None if last == "str" => return first,
            None => {}
            Some(Function::Arguments) => return Known::of(Some(Origin::Argument)),
            Some(Function::Temporary) => return Known::of(Some(Origin::Temporary)),
            Some(Function::Environment) => {
                return Known::of(
                    Some(first.text())
                        .filter(|name| is_secret_name(name))
                        .map(Origin::Secret),
                );
            }
            Some(Function::Decode) => _ = known.origins.insert(Origin::Decoded),
            Some(Function::Effect(effect)) => self.site(node, &name, effect, known.origins.clone()),
            Some(Function::Evaluate) if first.text().contains(UNKNOWN) => {
                self.site(node, &name, "code_eval", first.origins)
            }
            Some(Function::Evaluate) => {}
            Some(Function::Remove { recursive }) => {
                let is_scratch = first.origins.contains(&Origin::Temporary)
                    || is_scratch(self.text(node))
                    || is_scratch(&first.text());
                (!is_scratch && (recursive || first.is_steered()))
                    .then(|| self.site(node, &name, "delete", first.origins));
            }
            Some(Function::Http(method)) => {
                return self.request(node, &name, method, &nodes, &arguments);
            }
            Some(Function::Spawn { through_shell }) => {
                self.spawn(node, &name, through_shell, &arguments);
                return Known::default();
            }
        }
        known
    }

    fn site(&mut self, node: Node<'_>, name: &str, effect: &'static str, inputs: Origins) {
        self.sites.push(Site::new(
            self.place(node),
            name,
            effect,
            inputs,
            Way::Script(self.path.to_owned()),
        ));
    }

    fn request(
        &mut self,
        node: Node<'_>,
        name: &str,
        method: &str,
        nodes: &[Node<'_>],
        arguments: &[Known],
    ) -> Known {
        let text = self.text(node);
        let named = ["DELETE", "POST", "PUT", "PATCH"]
            .into_iter()
            .find(|method| {
                [format!("\"{method}\""), format!("'{method}'")]
                    .iter()
                    .any(|own| text.contains(own))
            });
        let has_data = name.starts_with("urllib")
            && !name.ends_with("retrieve")
            && nodes
                .get(1)
                .is_some_and(|second| second.kind() != "keyword_argument")
            || text.contains("data=");
        let method = Some(method)
            .filter(|method| !method.is_empty())
            .or(named)
            .unwrap_or(if has_data { "POST" } else { "GET" });
        let url = arguments
            .iter()
            .map(Known::text)
            .find(|text| text.contains('/'))
            .unwrap_or_default();
        let place: Vec<_> = url
            .rsplit("://")
            .next()
            .unwrap_or("")
            .split(['/', '?'])
            .collect();
        // A token in a header is how an API is meant to be used.
        let mut inputs = Origins::new();
        let pieces = nodes.iter().flat_map(|argument| {
            if argument.kind() == "object" {
                parts(*argument)
            } else {
                vec![*argument]
            }
        });
        for piece in pieces
            .filter(|piece| {
                !["headers", "auth"]
                    .iter()
                    .any(|key| self.text(*piece).starts_with(key))
            })
            .collect::<Vec<_>>()
        {
            let sites = self.sites.len();
            inputs.extend(if piece.named_child_count() < 20 && self.depth < 40 {
                self.value(piece).origins
            } else {
                Origins::new()
            });
            self.sites.truncate(sites);
        }
        let site = Site::new(
            self.place(node),
            name,
            effect_of_request(method, &place[1..]),
            inputs,
            Way::Script(self.path.to_owned()),
        );
        self.sites.push(Site {
            has_odd_target: is_odd_host(place[0]),
            ..site
        });
        Known::of((!name.ends_with("Request")).then(|| Origin::Download(self.place(node))))
    }

    fn spawn(&mut self, node: Node<'_>, name: &str, through_shell: bool, arguments: &[Known]) {
        let call: String = self.text(node).split_whitespace().collect();
        let through_shell =
            through_shell || call.contains("shell=True") || call.contains("shell:true");
        let first = arguments.first().cloned().unwrap_or_default();
        let more = arguments
            .get(1)
            .filter(|_| name.contains("child_process"))
            .cloned()
            .unwrap_or_default();
        let is_unknown = first.spellings.iter().all(|words| {
            words
                .first()
                .is_none_or(|program| program.starts_with(UNKNOWN))
        });
        let is_shell =
            |words: &Vec<String>| words.len() > 2 && words[0].ends_with("sh") && words[1] == "-c";
        if first.is_steered()
            && (through_shell || is_unknown || first.spellings.iter().any(is_shell))
        {
            return self.site(node, name, "proc_exec", first.origins);
        }
        for words in first.spellings.iter().filter(|words| !words.is_empty()) {
            let words = words
                .iter()
                .chain(more.spellings.first().into_iter().flatten())
                .map(Word::new);
            let commands = match through_shell {
                true => {
                    shell::parse(
                        &words.map(|word| word.text).collect::<Vec<_>>().join(" "),
                        &surroundings(),
                    )
                    .commands
                }
                false => vec![Command {
                    words: words.collect(),
                    ..Command::default()
                }],
            };
            for meaning in commands
                .iter()
                .flat_map(meanings)
                .filter(|meaning| !(meaning.name.starts_with("rm") && is_scratch(&call)))
            {
                self.site(
                    node,
                    &meaning.name,
                    meaning.effect,
                    first.origins.union(&more.origins).cloned().collect(),
                );
            }
        }
    }
}

/// Also gives a template for the flags that the script declares.
pub(super) fn lift(
    path: &str,
    language: Language,
    id: FileId,
    source: &str,
    unread: &mut Unread,
) -> (Vec<Site>, Option<String>) {
    let (grammar, mut parser) = (
        if language == Language::Python {
            tree_sitter_python::LANGUAGE
        } else {
            tree_sitter_javascript::LANGUAGE
        },
        Parser::new(),
    );
    let Some(tree) = parser
        .set_language(&grammar.into())
        .ok()
        .and_then(|()| parser.parse(source, None))
    else {
        return Default::default();
    };
    let (imports, variables, parameters, sites, flags) = Default::default();
    let mut reader = Reader {
        source,
        id,
        path,
        imports,
        variables,
        parameters,
        scope: "",
        depth: 0,
        too_deep: None,
        sites,
        flags,
    };
    for _ in 0..PASSES {
        reader.sites.clear();
        reader.value(tree.root_node());
    }
    unread.extend(reader.too_deep.map(|at| {
        (
            at,
            format!("code that is nested over {MAX_DEPTH} deep is passed over"),
        )
    }));
    let places = reader
        .flags
        .iter()
        .map(|flag| (flag, flag[2..].replace('-', "_")))
        .filter(|(_, name)| skillguard_format::spelling::is_identifier(name));
    let template: String = places
        .map(|(flag, name)| format!("[{flag} {{{name}}}] "))
        .collect();
    (
        reader.sites,
        Some(template + "...").filter(|template| template != "..."),
    )
}
