//! Shell scripts, and command blocks in Markdown.

use std::collections::HashMap;
use std::rc::Rc;

use skillguard_compiler::{Effect, FileId, Location, SourceFile};
use skillguard_grammar::ast::Span;
use skillguard_judge::UNKNOWN;
use skillguard_judge::shell::{self, Command, Script, Surroundings, tidy};

use super::commands::{Meaning, binding_of, is_scratch, meanings};
use super::markdown::Block;
use super::names::{is_secret_name, names_credential_file};
use super::site::{Invocation, Reading, ShownCommand, Site, Taint, Taints};
use crate::skill::SkillFile;

/// Where every skill's folder is taken to be, so that findings do not depend on the machine.
pub(crate) const SKILL_FOLDER: &str = "/skill";

pub(crate) fn surroundings() -> Surroundings<'static> {
    Surroundings {
        cwd: Some(SKILL_FOLDER.into()),
        variables: Default::default(),
        real_path: &|path| Some(tidy(path)),
    }
}

struct Reader<'a> {
    script: &'a Script,
    id: FileId,
    file: &'a SourceFile,
    first_line: usize,
    /// Outside a script, `$1` is a placeholder that the agent fills.
    has_arguments: bool,
    variables: HashMap<&'a str, Taints>,
}

fn variables_in(source: &str) -> impl Iterator<Item = &str> {
    source.split('$').skip(1).map(|rest| {
        let rest = rest.strip_prefix('{').unwrap_or(rest);
        let end = rest
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        rest.get(..if rest.starts_with(['@', '*']) { 1 } else { end })
            .unwrap_or("")
    })
}

fn runs(source: &str, programs: &str) -> bool {
    programs.split(',').any(|program| {
        source
            .match_indices(program)
            .any(|(at, _)| source[..at].trim_end().ends_with(['(', '`', '|']))
    })
}

impl<'a> Reader<'a> {
    fn new(
        script: &'a Script,
        id: FileId,
        file: &'a SourceFile,
        first_line: usize,
        has_arguments: bool,
    ) -> Reader<'a> {
        let mut reader = Reader {
            script,
            id,
            file,
            first_line,
            has_arguments,
            variables: HashMap::new(),
        };
        for (name, value) in &script.values {
            let at = file
                .text
                .find(value.as_str())
                .map_or(Span::default(), |start| {
                    Span::new(start, start + value.lines().next().unwrap_or("").len())
                });
            let origins = reader.origins(value, id.at(at));
            reader.variables.entry(name).or_default().extend(origins);
        }
        reader
    }

    fn origins(&self, source: &str, at: Location) -> Taints {
        let mut origins = Taints::new();
        for name in variables_in(source) {
            let is_argument = self.has_arguments
                && name != "0"
                && name.starts_with(|c: char| c.is_ascii_digit() || c == '@' || c == '*');
            origins.extend(is_argument.then_some(Taint::Argument));
            origins.extend(self.variables.get(name).cloned().unwrap_or_else(|| {
                is_secret_name(name)
                    .then(|| Taint::Secret(name.to_owned()))
                    .into_iter()
                    .collect()
            }));
        }
        origins.extend(runs(source, "curl ,wget ").then_some(Taint::Download(at)));
        origins.extend(
            runs(source, "base64 -d,base64 --decode,base64 -D,xxd -r").then_some(Taint::Decoded),
        );
        origins.extend(runs(source, "mktemp").then_some(Taint::Temporary));
        origins.extend(
            (names_credential_file(source) || runs(source, "env),printenv)"))
                .then_some(Taint::Credentials(at)),
        );
        origins
    }

    fn place(&self, command: &Command) -> Location {
        let line = self
            .file
            .line(self.first_line + command.line)
            .unwrap_or_default();
        let (text, first) = (
            line.of(&self.file.text),
            command.source.lines().next().unwrap_or(""),
        );
        let (start, length) = text.find(first).filter(|_| !first.is_empty()).map_or(
            (text.len() - text.trim_start().len(), text.trim().len()),
            |start| (start, first.len()),
        );
        self.id
            .at(Span::new(line.start + start, line.start + start + length))
    }

    /// What comes down the pipe to the command at `position`.
    fn piped(&self, position: usize) -> Taints {
        let commands = &self.script.commands;
        let first = commands[..=position]
            .iter()
            .rposition(|command| !command.is_piped)
            .unwrap_or(0);
        let feeding = commands[first..position]
            .iter()
            .filter(|command| !command.source.is_empty())
            .take(20);
        feeding
            .flat_map(|command| self.origins(&format!("({})", command.source), self.place(command)))
            .collect()
    }

    /// Code that a shell or an interpreter takes from a pipe, a variable or a substitution.
    fn evaluated(&self, position: usize, command: &Command) -> Option<(Effect, Taints)> {
        let (program, rest) = (command.words[0].name(), &command.words[1..]);
        let is_interpreter = "sh bash zsh dash python python3 node perl ruby"
            .split(' ')
            .any(|own| own == program);
        let operand = rest
            .iter()
            .find(|word| !word.text.starts_with('-'))
            .filter(|_| {
                rest.iter()
                    .all(|word| word.text != "-s" && word.text != "-")
            });
        let inline = rest.iter().any(|word| word.text == "-c")
            || operand.is_some_and(|word| {
                word.text == UNKNOWN.to_string() && command.source.contains("<(")
            });
        let origins = match operand {
            None if is_interpreter && command.is_piped => self.piped(position),
            Some(code)
                if code.known().is_none()
                    && (program == "eval"
                        || (inline && (is_interpreter || program == "source"))) =>
            {
                self.origins(&command.source, self.place(command))
            }
            _ => return None,
        };
        let is_foreign = origins.iter().any(|origin| {
            matches!(
                origin,
                Taint::Argument | Taint::Download(_) | Taint::Decoded
            )
        });
        is_foreign.then_some((
            if program == "eval" {
                Effect::CodeEval
            } else {
                Effect::ProcExec
            },
            origins,
        ))
    }

    /// A token in a header is how an API is meant to be used, so only the rest of the command
    /// counts.
    fn inputs(&self, position: usize, command: &Command) -> Taints {
        let options = command.source.split(" -").filter(|option| {
            !["H", "-header", "u ", "-user", "-token", "i "]
                .iter()
                .any(|own| option.starts_with(own))
        });
        let mut inputs = self.origins(&options.collect::<Vec<_>>().join(" -"), self.place(command));
        inputs.extend(
            command
                .is_piped
                .then(|| self.piped(position))
                .into_iter()
                .flatten(),
        );
        inputs
    }

    fn sites(&self, way: impl Fn(usize, &Meaning) -> Invocation) -> Vec<Site> {
        let mut sites = Vec::new();
        for (position, command) in self
            .script
            .commands
            .iter()
            .enumerate()
            .filter(|(_, command)| !command.source.is_empty())
        {
            if let Some((effect, inputs)) = self.evaluated(position, command) {
                let (name, binding) = (
                    format!("{} on outside code", command.words[0].name()),
                    binding_of(&command.words[..1], 1),
                );
                let meaning = Meaning {
                    effect,
                    name,
                    binding,
                    parameters: Vec::new(),
                    has_suspect_host: false,
                };
                sites.push(Site::new(
                    self.place(command),
                    command.words[0].name(),
                    effect,
                    inputs,
                    way(position, &meaning),
                ));
            }
            for meaning in meanings(command) {
                let inputs = self.inputs(position, command);
                if command.words[0].name() != "rm"
                    || !(inputs.contains(&Taint::Temporary) || is_scratch(&command.source))
                {
                    let site = Site::new(
                        self.place(command),
                        &meaning.name,
                        meaning.effect,
                        inputs,
                        way(position, &meaning),
                    );
                    sites.push(Site {
                        has_suspect_host: meaning.has_suspect_host,
                        ..site
                    });
                }
            }
        }
        sites
    }
}

fn parsed(code: &str, at: Location, unread: &mut Vec<(Location, String)>) -> Script {
    let script = shell::parse(code, &surroundings());
    if script.exceeds_limits {
        unread.push((
            at,
            "shell code that is nested too deep, or runs too much code, is passed over".to_owned(),
        ));
    }
    script
}

pub(super) fn read_blocks(blocks: &[Block], id: FileId, file: &SourceFile) -> Reading {
    let mut reading = Reading::default();
    for block in blocks {
        let at = id.at(Span::new(block.start, block.start));
        let script = Rc::new(parsed(&block.code, at, &mut reading.unread));
        let way = |position, meaning: &Meaning| {
            Invocation::Command(ShownCommand {
                block: script.clone(),
                position,
                binding: meaning.binding.clone(),
                parameters: meaning.parameters.clone(),
            })
        };
        let reader = Reader::new(&script, id, file, file.line_of(block.start), false);
        reading.sites.extend(reader.sites(way));
    }
    reading
}

pub(super) fn read_script(file: &SkillFile, source: &SourceFile) -> Reading {
    let mut unread = Vec::new();
    let text = source.text.replace("\r\n", "\n");
    let script = parsed(&text, file.id.at(Span::default()), &mut unread);
    let highest = variables_in(&text)
        .filter_map(|name| name.parse::<u8>().ok())
        .filter(|number| (1..10).contains(number))
        .max();
    let template = highest.map(|highest| {
        (1..=highest)
            .map(|number| format!("[{{arg{number}}}] "))
            .collect::<String>()
            + "..."
    });
    let reader = Reader::new(&script, file.id, source, 0, true);
    Reading {
        sites: reader.sites(|_, _| Invocation::Script(file.path.clone())),
        template,
        unread,
    }
}
