//! What the hook needs of a skill's `SKILL.md`: its name, and the commands that stand inline in it.

use std::path::{Path, PathBuf};

use crate::files;

const MAX_BYTES: usize = 4 << 20;

/// A `SKILL.md`, or a file of the same form.
pub struct SkillFile {
    folder: PathBuf,
    text: String,
}

/// The folders that a skill's text may name by a placeholder, beside its own.
pub struct Folders<'a> {
    pub plugin: &'a Path,
    pub project: &'a Path,
}

impl SkillFile {
    pub fn read(path: &Path) -> Result<SkillFile, String> {
        Ok(SkillFile {
            folder: path.parent().unwrap_or(path).to_owned(),
            text: files::read_lossily(path, MAX_BYTES)?,
        })
    }

    /// The name that the skill in this folder gives itself.
    pub(crate) fn name_in(folder: &Path) -> Option<String> {
        let file = SkillFile::read(&folder.join("SKILL.md")).ok()?;
        file.names_under("name")
            .into_iter()
            .next()
            .map(str::to_owned)
    }

    /// The names that are the value of a key in the front matter. It is read line by line, since
    /// agents also load a skill whose front matter is no valid YAML.
    pub fn names_under(&self, key: &str) -> Vec<&str> {
        let mut lines = self.text.lines().map(str::trim_end);
        if lines.next() != Some("---") {
            return Vec::new();
        }
        let mut lines = lines.take_while(|line| *line != "---");
        let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        let value = first
            .into_iter()
            .chain(lines.take_while(|line| line.starts_with([' ', '-'])));
        let words = value.flat_map(|line| line.split([' ', '\t', ',', '[', ']', '"', '\'']));
        words.filter(|word| !matches!(*word, "" | "-")).collect()
    }

    /// The commands that Claude Code runs when it loads the skill with these arguments: those in
    /// `` !`..` `` and in blocks that start with `` ```! ``.
    pub fn inline_commands(&self, arguments: &str, folders: &Folders<'_>) -> Vec<String> {
        let blocks = self.text.split("```!").skip(1);
        let blocks = blocks.filter_map(|rest| Some(rest.split_once("```")?.0));
        let starts = self.text.match_indices("!`").map(|(at, _)| at);
        let spans = starts.filter_map(|at| {
            let follows_space = self.text[..at]
                .chars()
                .last()
                .is_none_or(char::is_whitespace);
            let (command, _) = self.text[at + 2..].split_once('`')?;
            follows_space.then_some(command)
        });
        let values = self.placeholders(arguments, folders);
        let commands = blocks.chain(spans).map(str::trim);
        commands
            .filter(|command| !command.is_empty())
            .map(|command| filled_in(command, &values))
            .collect()
    }

    /// Each placeholder without its `$`, and the text that takes its place.
    fn placeholders(&self, arguments: &str, folders: &Folders<'_>) -> Vec<(String, String)> {
        let by_spaces = || arguments.split_whitespace().map(str::to_owned).collect();
        let words: Vec<String> = shlex::split(arguments).unwrap_or_else(by_spaces);
        let mut values = Vec::new();
        for (index, word) in words.iter().enumerate() {
            values.push((format!("ARGUMENTS[{index}]"), word.clone()));
            values.push((index.to_string(), word.clone()));
        }
        for (index, name) in self.names_under("arguments").into_iter().enumerate() {
            values.push((
                name.to_owned(),
                words.get(index).cloned().unwrap_or_default(),
            ));
        }
        values.push(("ARGUMENTS".to_owned(), arguments.to_owned()));
        for (name, folder) in [
            ("SKILL_DIR", self.folder.as_path()),
            ("PLUGIN_ROOT", folders.plugin),
            ("PROJECT_DIR", folders.project),
        ] {
            values.push((format!("{{CLAUDE_{name}}}"), folder.display().to_string()));
        }
        values
    }
}

/// The command with its placeholders replaced as plain text, also inside quotes.
fn filled_in(command: &str, values: &[(String, String)]) -> String {
    let mut pieces = command.split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let replaced = values.iter().find_map(|(name, value)| {
            let rest = piece.strip_prefix(name)?;
            let continues = rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '[');
            (name.ends_with(['}', ']']) || !continues).then(|| format!("{value}{rest}"))
        });
        filled += &replaced.unwrap_or_else(|| format!("${piece}"));
    }
    filled
}
