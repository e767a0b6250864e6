//! The paths that an agent's own tools read and change.

use serde_json::Value;

use crate::operation::{Kind, PathUse, Reach};
use crate::word::Word;

/// A call of a tool, in the same form for each agent.
#[derive(Clone, Debug, Default)]
pub struct ToolCall {
    /// In the agent's own spelling.
    pub name: String,
    /// JSON, as it came.
    pub input: String,
    /// The command line, if the tool is a shell.
    pub command: Option<String>,
    /// The tool is not known to be a shell, so it only may run `command`.
    pub may_be_no_shell: bool,
    /// The agent does not wait for the command.
    pub in_background: bool,
    /// The variables that the call sets for its command.
    pub variables: Vec<String>,
}

/// The tools that change no file, in lower case and without their server's name.
const READING_TOOLS: [&str; 19] = [
    "read",
    "view",
    "glob",
    "grep",
    "find",
    "ls",
    "read_file",
    "read_text_file",
    "read_many_files",
    "read_multiple_files",
    "list_dir",
    "list_directory",
    "file_search",
    "grep_search",
    "search_files",
    "search_file_content",
    "get_errors",
    "skill_view",
    "view_image",
];
/// The tool whose input is a patch, in which a line such as `*** Update File: PATH` names each file.
pub const PATCH_TOOL: &str = "apply_patch";
/// The keys under which another tool's input holds a patch.
const PATCH_KEYS: [&str; 2] = ["patch", "input"];
/// A key of a tool's input that holds one of these names a path.
const PATH_KEYS: [&str; 4] = ["path", "file", "source", "destination"];

/// A string, or the strings of a list.
fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

/// Each path that a patch names, with whether the patch deletes it. The patch is a unified diff, or has
/// the form of [`PATCH_TOOL`].
pub(crate) fn paths_in_patch(patch: &str) -> impl Iterator<Item = (&str, bool)> {
    patch.lines().filter_map(|line| {
        if let Some(header) = line.strip_prefix("+++ ").or(line.strip_prefix("--- ")) {
            let path = header.split('\t').next()?.trim();
            let without_side = path.strip_prefix("a/").or(path.strip_prefix("b/"));
            return Some((without_side.unwrap_or(path), false));
        }
        let (change, path) = line.trim().strip_prefix("*** ")?.split_once(": ")?;
        Some((path.trim(), change == "Delete File"))
    })
}

/// The paths in a tool's input, also those in a list of edits.
fn paths_in_input(input: &Value) -> Vec<&str> {
    let mut paths = Vec::new();
    for (key, value) in input.as_object().into_iter().flatten() {
        let key = key.to_lowercase();
        if PATH_KEYS.iter().any(|part| key.contains(part)) {
            paths.extend(strings_in(value));
        }
        let items = value.as_array().into_iter().flatten();
        paths.extend(items.flat_map(paths_in_input));
    }
    paths
}

impl ToolCall {
    /// The texts of the input that are patches. An input that is one string is taken for a patch.
    fn patches<'a>(&self, input: &'a Value) -> Vec<&'a str> {
        let members = input.as_object().into_iter().flatten();
        let is_patch = |key: &str| self.name == PATCH_TOOL || PATCH_KEYS.contains(&key);
        let values = members.filter_map(|(key, value)| is_patch(key).then_some(value));
        values.chain([input]).flat_map(strings_in).collect()
    }

    /// What the tool does to paths. A tool that is not known to only read is taken to write them.
    pub(crate) fn path_uses(&self, home: Option<&str>) -> Vec<Kind> {
        let input: Value = serde_json::from_str(&self.input).unwrap_or_default();
        let path_use = |path: &str| PathUse {
            path: match home.zip(path.strip_prefix("~/")) {
                Some((home, rest)) => Word::new(format!("{home}/{rest}")),
                None => Word::new(path),
            },
            reach: Reach::Path,
        };
        let tool = self.name.rsplit("__").next().unwrap_or_default();
        let only_reads = READING_TOOLS.contains(&tool.to_lowercase().as_str());
        let kind = if only_reads { Kind::Read } else { Kind::Write };
        let paths = paths_in_input(&input).into_iter();
        let mut uses: Vec<_> = paths.map(|path| kind(path_use(path))).collect();
        for (path, is_deleted) in self.patches(&input).into_iter().flat_map(paths_in_patch) {
            let change = if is_deleted {
                Kind::Delete
            } else {
                Kind::Write
            };
            uses.push(change(path_use(path)));
        }
        uses
    }
}
