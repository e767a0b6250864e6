//! What the names that a file imports stand for.

use std::collections::HashMap;

use tree_sitter::Node;

use super::syntax::{children, field, text_of};

/// No library function has a longer name, and the callee of a call can be a huge expression.
const MAX_NAME_CHARS: usize = 200;
const QUOTES: [char; 2] = ['"', '\''];
/// The modules that reach no further than this machine's files, or whose calls are read.
const PLAIN_MODULES: &str = "__future__ argparse base64 calendar child_process collections copy \
    crypto csv dataclasses datetime decimal difflib enum fcntl fnmatch fs functools glob hashlib \
    html io itertools json logging math os path pathlib platform process random re readline shlex \
    shutil sqlite3 statistics string struct subprocess sys tempfile textwrap time traceback typing \
    unicodedata url util uuid warnings xml yaml zoneinfo \
    PIL bs4 chalk click commander docx dotenv matplotlib numpy openpyxl pandas pptx requests rich \
    typer urllib xlrd yargs";

pub(super) struct Imports<'s> {
    source: &'s str,
    /// After `from subprocess import run as r`, this maps `r` to `subprocess.run`.
    full_names: HashMap<&'s str, String>,
}

impl<'s> Imports<'s> {
    pub fn new(source: &'s str) -> Imports<'s> {
        let full_names = HashMap::new();
        Imports { source, full_names }
    }

    /// A dotted name, with the import that it starts from written out.
    pub fn full_name(&self, node: Node<'_>) -> String {
        let characters = text_of(node, self.source).chars().take(MAX_NAME_CHARS);
        let name: String = characters.filter(|c| !c.is_whitespace()).collect();
        if let Some(required) = name.strip_prefix("require(")
            && let Some((module, members)) = required.split_once(')')
        {
            return format!("{}{members}", module.trim_matches(QUOTES));
        }
        let (first, members) = name.split_at(name.find('.').unwrap_or(name.len()));
        match self.full_names.get(first) {
            Some(module) => format!("{module}{members}"),
            None => name,
        }
    }

    /// Records a module that is used where it is required, and so gets no name.
    pub fn add_unnamed(&mut self, require: Node<'_>) {
        self.full_names
            .insert(text_of(require, self.source), self.full_name(require));
    }

    /// The modules that may reach beyond this machine unseen, by their first names. `./lib/api.js`
    /// gives `api`.
    pub fn unknown_modules(&self) -> Vec<String> {
        let first_name = |name: &String| {
            let name = name.trim_start_matches("node:");
            let name = if name.starts_with('.') {
                name.rsplit('/').next()?
            } else {
                name
            };
            Some(
                name.trim_start_matches('.')
                    .split(['.', '/'])
                    .next()?
                    .to_owned(),
            )
        };
        let modules = self.full_names.values().filter_map(first_name);
        modules
            .filter(|module| {
                !PLAIN_MODULES
                    .split_whitespace()
                    .any(|plain| plain == module)
            })
            .collect()
    }

    /// Reads an `import` statement of either language.
    pub fn add_statement(&mut self, statement: Node<'_>) {
        let module = module_of(statement).map_or("", |module| text_of(module, self.source));
        self.add_names(statement, module.trim_matches(QUOTES));
    }

    /// Reads `const pattern = require(..)`.
    pub fn add_require(&mut self, pattern: Node<'_>, require: Node<'_>) {
        self.add_names(pattern, &self.full_name(require));
    }

    /// Records each name below `root` as `module` or one of its members. A plain `import os` of
    /// Python has no module.
    fn add_names(&mut self, root: Node<'_>, module: &str) {
        let module_node = module_of(root);
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            let original = field(node, &["name", "key"]).unwrap_or(node);
            let local = field(node, &["alias", "value"]).unwrap_or(original);
            let member = text_of(original, self.source);
            let full_name = if node.kind() == "identifier" {
                module.to_owned()
            } else if !is_member(node) {
                let inner = children(node).into_iter();
                pending.extend(inner.filter(|child| Some(*child) != module_node));
                continue;
            } else if module.is_empty() {
                member.to_owned()
            } else {
                format!("{module}.{member}")
            };
            self.full_names
                .insert(text_of(local, self.source), full_name);
        }
    }
}

fn module_of(statement: Node<'_>) -> Option<Node<'_>> {
    field(statement, &["module_name", "source"])
}

/// Whether the node imports a member of the module, and not the module itself.
fn is_member(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "import_specifier"
            | "shorthand_property_identifier_pattern"
            | "pair_pattern"
            | "aliased_import"
            | "dotted_name"
    )
}
