//! Finds every simple command in a shell command line, on tree-sitter's Bash grammar.

mod expand;
mod launchers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

use crate::old_matching::word::{UNKNOWN, Word};
pub use crate::old_matching::word::{could_be, tidy};

const MAX_DEPTH: usize = 200;
/// Code inside `bash -c` and the like counts again.
const MAX_PARSED_BYTES: usize = 4 << 20;

pub(crate) const IN_LOOP: &str = "it may run more than once";
pub(crate) const LATER: &str = "it may run later, when its evidence is stale";

/// What is known of the place where a command line runs.
pub struct Surroundings<'a> {
    pub cwd: Option<PathBuf>,
    /// Such as `HOME`.
    pub variables: BTreeMap<String, String>,
    /// A path with its links resolved, if it exists.
    pub real_path: &'a dyn Fn(&Path) -> Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub cwd: Option<PathBuf>,
    /// A here-document or here-string.
    pub input: Option<Word>,
    /// Why its verdict now may not hold when it runs.
    pub doubt: Option<&'static str>,
    /// It only starts the commands that follow it in the list, as `sudo` does.
    pub is_launcher: bool,
    /// Its first word is a file that an interpreter reads, so it is not looked for on `PATH`.
    pub is_interpreted: bool,
    /// From 0.
    pub line: usize,
    /// The start of its source.
    pub source: String,
    /// Its standard input comes from the command before.
    pub is_piped: bool,
}

impl Command {
    /// For a command that its host runs in the background.
    pub fn delay(&mut self) {
        self.doubt.get_or_insert(LATER);
    }
}

#[derive(Debug, Default)]
pub struct Script {
    pub text: String,
    /// In the order that they start. Code that cannot be read is a command of unknown words.
    pub commands: Vec<Command>,
    /// The variables that it sets or unsets.
    pub assigned: Vec<String>,
    /// Each variable that is given a value, with the start of that value's source.
    pub values: Vec<(String, String)>,
    /// Where its redirections write, each with the working folder.
    pub written: Vec<(Word, Option<PathBuf>)>,
    /// Every working folder that it may have been in.
    pub folders: Vec<PathBuf>,
    /// Some of it is too deep or too long to be read.
    pub exceeds_limits: bool,
}

pub fn parse(text: &str, around: &Surroundings<'_>) -> Script {
    let script = Script {
        text: text.to_owned(),
        folders: Vec::from_iter(around.cwd.clone()),
        ..Script::default()
    };
    let place = Place {
        cwd: around.cwd.clone(),
        ..Place::default()
    };
    let mut walker = Walker {
        around,
        script,
        place,
        depth: 0,
        parsed_bytes: 0,
        has_waited: false,
    };
    walker.code(text);
    walker.script
}

/// What holds for the commands at one point of the text.
#[derive(Clone, Default)]
struct Place {
    cwd: Option<PathBuf>,
    doubt: Option<&'static str>,
    /// Inside code that another command runs, the line is that command's.
    fixed_line: Option<usize>,
    is_piped: bool,
}

struct Walker<'a> {
    around: &'a Surroundings<'a>,
    script: Script,
    place: Place,
    depth: usize,
    parsed_bytes: usize,
    has_waited: bool,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk())
        .collect()
}

fn text_of<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or("")
}

fn excerpt(node: Node<'_>, source: &str) -> String {
    text_of(node, source).chars().take(1000).collect()
}

impl Walker<'_> {
    fn code(&mut self, text: &str) {
        let source = text.replace(UNKNOWN, "${_}");
        self.parsed_bytes += source.len() + 64;
        let mut parser = Parser::new();
        let is_ready = self.parsed_bytes <= MAX_PARSED_BYTES
            && parser
                .set_language(&tree_sitter_bash::LANGUAGE.into())
                .is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(&source, None)).flatten() else {
            self.script.exceeds_limits = true;
            return self.unreadable();
        };
        self.statement(tree.root_node(), &source, &[]);
        if tree.root_node().has_error() || text.contains(UNKNOWN) {
            self.unreadable();
        }
    }

    fn unreadable(&mut self) {
        let words = vec![Word::new(UNKNOWN), Word::anything()];
        let (line, is_piped) = (self.place.fixed_line.unwrap_or(0), self.place.is_piped);
        self.script.commands.push(Command {
            words,
            line,
            is_piped,
            ..Command::default()
        });
    }

    /// Whatever `walk` changes of the place stays inside it, as in a subshell.
    fn apart(&mut self, doubt: Option<&'static str>, walk: impl FnOnce(&mut Self)) {
        let outer = self.place.clone();
        self.place.doubt = outer.doubt.or(doubt);
        walk(self);
        self.place = outer;
    }

    /// For what may or may not run: after a `cd` in it, the folder is unknown.
    fn perhaps(&mut self, doubt: Option<&'static str>, walk: impl FnOnce(&mut Self)) {
        let mut inner = None;
        self.apart(doubt, |this| {
            walk(this);
            inner = this.place.cwd.take();
        });
        self.place.cwd = inner.filter(|inner| self.place.cwd.as_ref() == Some(inner));
    }

    fn deeper(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            self.script.exceeds_limits = true;
            return self.unreadable();
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    /// The grammar hangs redirections on a whole list or pipeline. They belong to its last command.
    fn statement(&mut self, node: Node<'_>, source: &str, redirects: &[Node<'_>]) {
        self.deeper(|this| match node.kind() {
            "command" => this.command(node, source, redirects),
            "redirected_statement" => this.redirected(node, source, redirects),
            "list" => this.list(node, source, redirects),
            "pipeline" | "negated_command" => {
                let parts: Vec<_> = children(node).into_iter().filter(Node::is_named).collect();
                for (position, part) in parts.iter().enumerate() {
                    let own = if position + 1 == parts.len() {
                        redirects
                    } else {
                        &[]
                    };
                    this.perhaps(None, |this| {
                        this.place.is_piped |=
                            position > 0 || node.child(0).is_some_and(|first| first.kind() == "|");
                        this.statement(*part, source, own);
                    });
                }
            }
            kind => {
                this.redirections(redirects, source);
                this.compound(kind, node, source);
            }
        });
    }

    fn compound(&mut self, kind: &str, node: Node<'_>, source: &str) {
        let inside = |this: &mut Self| this.sequence(node, source);
        match kind {
            "subshell" | "command_substitution" | "process_substitution" => {
                self.apart(None, inside)
            }
            "for_statement" | "c_style_for_statement" | "while_statement" => {
                self.perhaps(Some(IN_LOOP), inside)
            }
            "function_definition" => self.perhaps(Some(IN_LOOP), inside),
            "if_statement" | "case_item" => self.perhaps(None, inside),
            "elif_clause" | "else_clause" => {
                self.place.cwd.take_if(|_| self.script.folders.len() > 1);
                inside(self);
            }
            "file_redirect" | "herestring_redirect" => _ = self.redirections(&[node], source),
            "variable_assignment" => {
                let part = |name| {
                    node.child_by_field_name(name)
                        .map_or(String::new(), |part| excerpt(part, source))
                };
                inside(self);
                self.script.assigned.push(part("name"));
                self.script.values.push((part("name"), part("value")));
            }
            "declaration_command" | "unset_command" => {
                let plain = children(node)
                    .into_iter()
                    .skip(1)
                    .filter(|part| part.kind() != "variable_assignment");
                let names = plain.map(|part| {
                    text_of(part, source)
                        .split('=')
                        .next()
                        .unwrap_or("")
                        .replace(['"', '\'', '\\'], "")
                });
                self.script.assigned.extend(names);
                inside(self);
            }
            _ => inside(self),
        }
    }

    fn sequence(&mut self, node: Node<'_>, source: &str) {
        let parts = children(node);
        for (position, part) in parts.iter().enumerate().filter(|(_, part)| part.is_named()) {
            match parts
                .get(position + 1)
                .is_some_and(|next| next.kind() == "&")
            {
                true => self.apart(Some(LATER), |this| this.statement(*part, source, &[])),
                false => self.statement(*part, source, &[]),
            }
        }
    }

    /// Only `&&` shows that what came before has run.
    fn list(&mut self, mut node: Node<'_>, source: &str, redirects: &[Node<'_>]) {
        let mut later = Vec::new();
        while node.kind() == "list" {
            let parts: Vec<_> = children(node)
                .into_iter()
                .filter(|part| part.kind() != "comment")
                .collect();
            let [left, operator, right] = parts[..] else {
                return self.sequence(node, source);
            };
            later.push((operator.kind() == "&&", right));
            node = left;
        }
        self.statement(node, source, &[]);
        let (after_first, mut all_ran) = (self.place.cwd.clone(), true);
        while let Some((is_and, right)) = later.pop() {
            all_ran &= is_and;
            self.place
                .cwd
                .take_if(|_| !all_ran && self.script.folders.len() > 1);
            self.statement(
                right,
                source,
                if later.is_empty() { redirects } else { &[] },
            );
        }
        let is_exit =
            |command: &Command| matches!(command.words[0].text.as_str(), "exit" | "return");
        let kept =
            self.place.cwd == after_first || self.script.commands.last().is_some_and(is_exit);
        self.place.cwd = after_first.filter(|_| kept);
    }

    fn redirected(&mut self, node: Node<'_>, source: &str, outer: &[Node<'_>]) {
        let body = node.child_by_field_name("body");
        let mut redirects: Vec<_> = children(node)
            .into_iter()
            .filter(|part| Some(*part) != body)
            .collect();
        redirects.extend(outer);
        match body {
            Some(body) => self.statement(body, source, &redirects),
            None => _ = self.redirections(&redirects, source),
        }
        // The rest of the line that opens a here-document hangs below it.
        for redirect in redirects
            .iter()
            .filter(|part| part.kind() == "heredoc_redirect" && !outer.contains(part))
        {
            let pipes = children(*redirect)
                .into_iter()
                .filter(|part| part.kind() == "pipeline");
            pipes
                .chain(fields(*redirect, "right"))
                .for_each(|rest| self.perhaps(None, |this| this.statement(rest, source, &[])));
        }
    }

    /// Gives the arguments that stand after a redirection, and the text that one feeds in.
    fn redirections(&mut self, redirects: &[Node<'_>], source: &str) -> (Vec<Word>, Option<Word>) {
        let (mut arguments, mut input) = (Vec::new(), None);
        for redirect in redirects {
            let parts = children(*redirect);
            match redirect.kind() {
                "file_redirect" => {
                    let mut words = self
                        .words(&fields(*redirect, "destination"), source)
                        .into_iter();
                    let operator = parts
                        .iter()
                        .find(|part| !part.is_named())
                        .map_or("", |part| part.kind());
                    let target = if operator.ends_with('-') {
                        None
                    } else {
                        words.next()
                    };
                    self.script.written.extend(
                        target
                            .filter(|_| operator.contains('>'))
                            .map(|word| (word, self.place.cwd.clone())),
                    );
                    input.take_if(|_| operator == "<");
                    arguments.extend(words);
                }
                "herestring_redirect" => {
                    let named: Vec<_> = parts
                        .into_iter()
                        .filter(|part| part.is_named() && part.kind() != "file_descriptor")
                        .collect();
                    input = self.words(&named, source).pop();
                }
                "heredoc_redirect" => {
                    arguments.extend(self.words(&fields(*redirect, "argument"), source));
                    arguments.extend(self.redirections(&fields(*redirect, "redirect"), source).0);
                    input = Some(self.here_document(&parts, source));
                }
                _ => self.statement(*redirect, source, &[]),
            }
        }
        (arguments, input)
    }

    fn command(&mut self, node: Node<'_>, source: &str, outer: &[Node<'_>]) {
        let (mut parts, mut redirects) = (Vec::new(), Vec::new());
        for part in children(node) {
            match part.kind() {
                "variable_assignment" | "subshell" | "comment" => self.statement(part, source, &[]),
                "file_redirect" | "herestring_redirect" => redirects.push(part),
                _ => parts.push(part),
            }
        }
        redirects.extend(outer);
        let mut words = self.words(&parts, source);
        let (more, input) = self.redirections(&redirects, source);
        words.extend(more);
        let line = self.place.fixed_line.unwrap_or(node.start_position().row);
        self.run(Command {
            words,
            input,
            line,
            source: excerpt(node, source),
            ..Command::default()
        });
    }
}
