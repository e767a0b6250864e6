//! The hook's own ground: the operator's folder and commands, and the hook's registration.

use std::path::{Path, PathBuf};

use serde_json::Value;
use skillguard_judge::shell::{Command, Script, could_be};
use skillguard_judge::{READERS, UNKNOWN, Word};

use super::protocol::ToolCall;
use crate::files::real_path;
use crate::install::registered_files;
use crate::operator::config::Config;
use crate::operator::{HOME_VARIABLE, Home};

/// In any folder, since a project's settings can switch the user's hooks off.
const SETTINGS: [&str; 7] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".openclaw/openclaw.json",
    ".openclaw/extensions/skillguard",
];
const READING_TOOLS: [&str; 10] = [
    "read",
    "glob",
    "grep",
    "ls",
    "read_file",
    "read_many_files",
    "list_directory",
    "grep_search",
    "search_file_content",
    "view_image",
];
/// Given a folder, these reach what is inside it.
const SWEEPERS: [&str; 7] = ["rm", "mv", "rmdir", "chmod", "chown", "shred", "trash"];
const OPERATOR_COMMANDS: [&str; 5] = ["enable", "disable", "approve", "hook", "gate"];

pub(super) struct Protected {
    paths: Vec<PathBuf>,
    own_name: String,
}

impl Protected {
    pub fn new(home: &Home, config: &Config) -> Protected {
        let binary = std::env::current_exe().unwrap_or_default();
        let own_name = binary
            .file_name()
            .map_or(String::new(), |name| name.to_string_lossy().into_owned());
        let mut paths = vec![home.path.clone(), binary];
        paths.extend(registered_files(home));
        // A source's interpreter, such as /bin/sh, may still be named and run.
        let is_shared =
            |path: &PathBuf| path.parent().is_some_and(|folder| folder.ends_with("bin"));
        paths.extend(
            config
                .state
                .iter()
                .flat_map(|source| source.files(&home.path))
                .filter(|path| !is_shared(path)),
        );
        paths.retain(|path| path.is_absolute());
        Protected { paths, own_name }
    }

    /// The protected place that the word names. With `sweeps`, also one below it.
    fn named_by(&self, word: &Word, cwd: Option<&Path>, sweeps: bool) -> Option<String> {
        let text = word
            .text
            .split_once('=')
            .filter(|(key, _)| !key.contains('/'))
            .map_or(word.text.as_str(), |(_, value)| value);
        let spelled = cwd.unwrap_or(Path::new("\0")).join(text);
        let known_start = spelled
            .ancestors()
            .find(|start| !start.to_string_lossy().contains(UNKNOWN) && start.is_absolute());
        let path = known_start.map_or(spelled.clone(), |start| {
            real_path(start).join(spelled.strip_prefix(start).unwrap_or(Path::new("")))
        });
        let is_telling = text.contains(|c| c != UNKNOWN && c != '/');
        let reaches = |guarded: &&PathBuf| {
            let mut pairs = path.iter().zip(guarded.iter());
            let shares_start = pairs
                .all(|(own, theirs)| could_be(&own.to_string_lossy(), &theirs.to_string_lossy()));
            let is_inside = path.iter().count() >= guarded.iter().count();
            (is_telling && shares_start && (is_inside || sweeps))
                || path.starts_with(guarded)
                || text.contains(&*guarded.to_string_lossy())
        };
        let is_settings = |own: &&&str| {
            let folder = Path::new(own).parent().filter(|_| sweeps);
            [&path, &spelled]
                .iter()
                .any(|path| path.ancestors().any(|above| above.ends_with(own)))
                || folder.is_some_and(|folder| path.ends_with(folder))
        };
        let found = self
            .paths
            .iter()
            .find(reaches)
            .map(|path| path.display().to_string());
        found
            .or_else(|| {
                SETTINGS
                    .iter()
                    .find(is_settings)
                    .map(|own| (*own).to_owned())
            })
            .filter(|_| !text.is_empty())
    }

    fn is_skillc(&self, command: &Command, script: &Script) -> bool {
        let name = command.words[0].name();
        let is_blind = !name.contains(|c| c != UNKNOWN);
        ["skillc", &self.own_name]
            .iter()
            .any(|own| could_be(name, own) && (!is_blind || script.text.contains(own)))
    }

    fn in_skillc(&self, command: &Command, script: &Script) -> Option<String> {
        let words: Vec<_> = command.words[1..]
            .iter()
            .map(|word| word.text.as_str())
            .collect();
        let is_blind = command.words[0].known().is_none();
        let may_say = |at: usize, verb: &str| {
            let word = command
                .words
                .get(at + 1)
                .or(command.words.last().filter(|last| last.splits));
            word.is_some_and(|word| could_be(&word.text, verb))
                && (!is_blind || script.text.contains(verb))
        };
        // After `--`, which an unknown word could be, a flag is only an argument.
        let mut flags = words
            .iter()
            .take_while(|word| **word != "--" && !word.contains(UNKNOWN));
        let only_looks = flags.any(|word| matches!(*word, "--help" | "-h"))
            || (words.len() > 1 && words[..2] == ["hook", "--try"]);
        let changes_lease = may_say(0, "lease")
            && (may_say(1, "grant") || words.get(1).is_some_and(|word| word.starts_with('-')));
        let verb = OPERATOR_COMMANDS
            .into_iter()
            .find(|verb| may_say(0, verb))
            .or(changes_lease.then_some("lease grant"));
        let moves_home = script.assigned.iter().any(|name| {
            matches!(
                name.as_str(),
                "HOME" | "XDG_STATE_HOME" | "-i" | "--ignore-environment"
            )
        });
        let redirected = (moves_home && (may_say(0, "run") || may_say(0, "mcp")))
            .then(|| "this call gives skillc another home".to_owned());
        verb.filter(|_| !only_looks)
            .map(|verb| format!("`skillc {verb}` changes what is enforced"))
            .or(redirected)
    }

    fn in_command(&self, command: &Command, script: &Script) -> Option<String> {
        let program = command.words[0].name();
        if let Some(why) = self
            .is_skillc(command, script)
            .then(|| self.in_skillc(command, script))
            .flatten()
        {
            return Some(why);
        }
        let spelled_in = |text: &str| {
            self.paths
                .iter()
                .find(|path| text.contains(&*path.to_string_lossy()))
        };
        // Behind a flag that is not known to take code, such as `perl -ne`, the code stands where a file would.
        if let Some(path) = spelled_in(&command.words[0].text).filter(|_| command.is_interpreted) {
            return Some(format!("this call could change `{}`", path.display()));
        }
        let has = |wanted: &str| command.words.iter().any(|word| word.text == wanted);
        let only_reads =
            READERS.contains(&program) || (program == "find" && !has("-delete") && !has("-exec"));
        // The command that a launcher starts is looked at in its turn. `sudo -e` edits instead.
        let is_passed_on =
            command.is_launcher && program != "find" && !(program == "sudo" && has("-e"));
        if only_reads || is_passed_on {
            return None;
        }
        let sweeps =
            SWEEPERS.contains(&program) || program == "find" && has("-delete") && !has("-name");
        let last = command.words.len() - 1;
        let mut words = command
            .words
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(_, word)| !word.text.starts_with('-') || word.text.contains(['=', '/']));
        let names_target = command
            .words
            .iter()
            .filter_map(|word| word.text.strip_prefix('-'))
            .any(|flag| {
                flag.strip_prefix('-')
                    .map_or(flag.contains('t'), |long| long.starts_with('t'))
            });
        let named = words.find_map(|(at, word)| {
            // A copy changes only its target, and a move into a folder does not sweep it.
            let place = self.named_by(
                word,
                command.cwd.as_deref(),
                sweeps && (program != "mv" || at < last),
            );
            let lands = || {
                command.words[1..last].iter().find_map(|from| {
                    self.named_by(
                        &Word::new(format!("{}/{}", word.text, from.name())),
                        command.cwd.as_deref(),
                        false,
                    )
                })
            };
            match program {
                "cp" if at < last && !names_target => None,
                "cp" | "mv" | "ln" if at == last => place.or_else(lands),
                _ => place,
            }
        });
        let fed = || spelled_in(&command.input.as_ref().filter(|_| program != "tee")?.text);
        named
            .or_else(|| fed().map(|path| path.display().to_string()))
            .map(|place| format!("this call could change `{place}`"))
    }

    /// Why the command line is refused, if it is.
    pub fn in_script(&self, script: &Script) -> Option<String> {
        if script.assigned.iter().any(|name| name == HOME_VARIABLE) {
            return Some(format!("this call overrides {HOME_VARIABLE}"));
        }
        let written = script
            .written
            .iter()
            .find_map(|(word, cwd)| self.named_by(word, cwd.as_deref(), false));
        written
            .map(|place| format!("this call writes to `{place}`"))
            .or_else(|| {
                script
                    .commands
                    .iter()
                    .find_map(|command| self.in_command(command, script))
            })
    }

    pub fn in_tool(&self, call: &ToolCall, cwd: Option<&Path>) -> Option<String> {
        let input: Value = serde_json::from_str(&call.input)
            .ok()
            .filter(|_| !READING_TOOLS.contains(&call.name.to_lowercase().as_str()))?;
        let texts = input
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(key, value)| Some((key.to_lowercase(), value.as_str()?)));
        let mut paths = texts
            .chain(input.as_str().map(|patch| (String::new(), patch)))
            .flat_map(|(key, text)| match call.name.as_str() {
                "apply_patch" => text
                    .lines()
                    .filter_map(|line| {
                        Some(line.trim().strip_prefix("*** ")?.split_once(": ")?.1.trim())
                    })
                    .collect(),
                _ => Vec::from_iter(
                    ["path", "file", "source", "destination"]
                        .iter()
                        .any(|part| key.contains(part))
                        .then_some(text),
                ),
            });
        let from_home = |path: &str| {
            Some(
                dirs::home_dir()?
                    .join(path.strip_prefix("~/")?)
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        let place = paths.find_map(|path| {
            self.named_by(
                &Word::new(from_home(path).unwrap_or(path.to_owned())),
                cwd,
                false,
            )
        })?;
        Some(format!("this call could change `{place}`"))
    }
}
