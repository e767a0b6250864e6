//! The paths that an agent's own tools read and change, and the hosts that they contact.

use serde_json::Value;

use crate::contact::{Contact, is_network_url};
use crate::operation::{Basis, Certainty, Kind, PathUse, Reach};
use crate::word::{Extent, Origin, Word};

const MAX_COMMAND_BYTES: usize = 1 << 20;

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
    /// The command is PowerShell, even if the name of the tool does not say so.
    pub is_powershell: bool,
    /// The agent does not wait for the command.
    pub in_background: bool,
    /// The variables that the call sets for its command.
    pub variables: Vec<String>,
}

/// What a tool does with the paths or the URLs in its input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    /// It tells which files there are, and shows none.
    Lists,
    Reads,
    /// It reads all below its path, or below the working folder.
    Searches,
    Writes,
    Deletes,
    /// It moves its `source` to its other path.
    Moves,
    Fetches,
    SearchesTheWeb,
    /// It may do anything with them.
    Unknown,
}

/// The names of tools, in lower case and without their server's name.
const TOOLS: [(Work, &str); 8] = [
    (
        Work::Lists,
        "glob find ls list list_dir list_directory directory_tree file_search get_errors get_file_info",
    ),
    (
        Work::Reads,
        "read view read_file read_text_file read_media_file read_many_files read_multiple_files skill_view view_image notebookread",
    ),
    (
        Work::Searches,
        "grep rg grep_search search_files search_file_content",
    ),
    (
        Work::Writes,
        "write edit multiedit notebookedit create replace patch write_file edit_file create_file create_directory replace_string_in_file multi_replace_string_in_file insert_edit_into_file",
    ),
    (Work::Deletes, "delete delete_file"),
    (Work::Moves, "move_file"),
    (
        Work::Fetches,
        "webfetch web_fetch fetch fetch_webpage web_extract browser_navigate",
    ),
    (
        Work::SearchesTheWeb,
        "websearch web_search google_web_search",
    ),
];
/// The host of a search, since the agent does not say whom it asks.
const SEARCH_HOST: &str = "web-search";
/// Names that are no files.
const NO_FILES: [&str; 7] = [
    "",
    "-",
    "/dev/null",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
    "/dev/tty",
];
/// The tool whose input is a patch, in which a line such as `*** Update File: PATH` names each file.
pub const PATCH_TOOL: &str = "apply_patch";
/// The keys under which another tool's input holds a patch.
const PATCH_KEYS: [&str; 2] = ["patch", "input"];
/// A key of a tool's input that holds one of these names a path.
const PATH_KEYS: [&str; 4] = ["path", "file", "source", "destination"];

/// A string, or the strings of a list.
pub(crate) fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

pub(crate) fn is_no_file(path: &str) -> bool {
    NO_FILES.contains(&path)
}

/// The files at any depth below `folder` whose names match a glob such as `*.rs`.
pub(crate) fn named_below(folder: &Word, glob: &Word) -> Word {
    let any_name = Word::unknown(Extent::FileName, Origin::Computed);
    let any_folders = Word::unknown(Extent::Text, Origin::Computed);
    Word::join(
        [
            folder,
            &any_folders,
            &glob.file_name().replace("*", &any_name),
        ],
        "/",
    )
}

/// What is done to a path.
type Use = fn(PathUse) -> Kind;

/// Each path that a patch names, with what the patch does to it. The patch is a unified diff, or has
/// the form of [`PATCH_TOOL`].
pub(crate) fn paths_in_patch(patch: &str) -> Vec<(&str, Use)> {
    let mut paths: Vec<(&str, Use)> = Vec::new();
    for line in patch.lines() {
        let earlier = paths.last().map(|(path, _)| *path);
        if let Some(header) = line.strip_prefix("+++ ").or(line.strip_prefix("--- ")) {
            let path = header.split('\t').next().unwrap_or(header).trim();
            let without_side = path.strip_prefix("a/").or(path.strip_prefix("b/"));
            match earlier.filter(|_| line.starts_with('+') && path == "/dev/null") {
                Some(deleted) => paths.push((deleted, Kind::Delete)),
                None => paths.push((without_side.unwrap_or(path), Kind::Write)),
            }
        } else if let Some((change, path)) = line
            .trim()
            .strip_prefix("*** ")
            .and_then(|rest| rest.split_once(": "))
        {
            if let Some(moved) = earlier.filter(|_| change == "Move to") {
                paths.extend([(moved, Kind::Read as Use), (moved, Kind::Delete)]);
            }
            let kind = if change == "Delete File" {
                Kind::Delete
            } else {
                Kind::Write
            };
            paths.push((path.trim(), kind));
        }
    }
    paths
}

/// The paths in a tool's input, also those in a list of edits. Each comes with its key, in lower case.
fn paths_in_input(input: &Value) -> Vec<(String, &str)> {
    let mut paths = Vec::new();
    for (key, value) in input.as_object().into_iter().flatten() {
        let key = key.to_lowercase();
        if PATH_KEYS.iter().any(|part| key.contains(part)) {
            paths.extend(
                strings_in(value)
                    .into_iter()
                    .map(|path| (key.clone(), path)),
            );
        }
        let items = value.as_array().into_iter().flatten();
        paths.extend(items.flat_map(paths_in_input));
    }
    paths
}

/// A key such as `file_text` or `new_source` only looks like that of a path.
fn is_key_of_text(key: &str) -> bool {
    key != "source"
        && ["text", "content", "source", "type", "glob", "pattern"]
            .iter()
            .any(|end| key.ends_with(end))
}

/// For a file tool whose input has no key that is known for a path: any line of text in it may be one.
fn guessed_uses(work: Work, input: &Value, word_of: impl Fn(&str) -> Word) -> Vec<Kind> {
    let kind: Use = match work {
        Work::Reads => Kind::Read,
        Work::Writes | Work::Moves => Kind::Write,
        Work::Deletes => Kind::Delete,
        Work::Lists | Work::Searches | Work::Fetches | Work::SearchesTheWeb | Work::Unknown => {
            return Vec::new();
        }
    };
    let members = input.as_object().into_iter().flatten();
    let texts = members
        .filter(|(key, _)| !is_key_of_text(key))
        .flat_map(|(_, value)| strings_in(value));
    let paths = texts.filter(|text| !text.contains('\n') && !is_no_file(text));
    paths
        .map(|path| kind(PathUse::new(&word_of(path), Reach::Path)))
        .collect()
}

fn contacts(work: Work, input: &Value) -> Vec<(Kind, Certainty)> {
    if work == Work::SearchesTheWeb {
        let contact = Contact::at(&Word::new(SEARCH_HOST), false);
        return vec![(Kind::Contact(contact), Certainty::Does)];
    }
    let members = || input.as_object().into_iter().flatten();
    let given = members().filter(|(key, _)| ["url", "urls", "uri"].contains(&key.as_str()));
    let mut urls = Vec::from_iter(
        given
            .flat_map(|(_, value)| strings_in(value))
            .map(Word::new),
    );
    // Gemini CLI's tool finds its URLs in a prompt.
    if urls.is_empty() && work == Work::Fetches {
        let texts = members().flat_map(|(_, value)| strings_in(value));
        let words =
            texts.flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'<>()".contains(c)));
        urls.extend(words.map(Word::new).filter(is_network_url));
    }
    let method = input["method"].as_str().unwrap_or("GET");
    let has_body = !method.eq_ignore_ascii_case("GET") || !input["body"].is_null();
    let certainty = if work == Work::Fetches {
        Certainty::Does
    } else {
        Certainty::May
    };
    let operation_of = |url: Word| match url.strip_prefix("file://") {
        Some(path) => Some(Kind::Read(PathUse::new(&path, Reach::Path))),
        // A browser reads `\` as `/`, so the host of `https://a.example\@b.example` is the first.
        None => (work == Work::Fetches || is_network_url(&url)).then(|| {
            Kind::Contact(Contact::at(
                &url.map_text(|text| text.replace('\\', "/")),
                has_body,
            ))
        }),
    };
    urls.into_iter()
        .filter_map(operation_of)
        .map(|kind| (kind, certainty))
        .collect()
}

impl ToolCall {
    /// The name for a tool of an MCP server.
    pub fn name_at_server(server: &str, tool: &str) -> String {
        format!("mcp__{server}__{tool}")
    }

    /// The name for a tool that a policy or a trace writes as `server/tool`. Any other stays as it is.
    pub fn name_for(written: &str) -> String {
        match written.split_once('/') {
            Some((server, tool)) => ToolCall::name_at_server(server, tool),
            None => written.to_owned(),
        }
    }

    /// Refuses a call that is too large to read. The error must block it.
    pub fn check_size(&self) -> Result<(), String> {
        if self.command.as_deref().unwrap_or_default().len() > MAX_COMMAND_BYTES {
            return Err("the command is longer than 1 MiB".to_owned());
        }
        Ok(())
    }

    /// The texts of the input that are patches. An input that is one string is taken for a patch.
    fn patches<'a>(&self, input: &'a Value) -> Vec<&'a str> {
        let members = input.as_object().into_iter().flatten();
        let is_patch = |key: &str| self.name == PATCH_TOOL || PATCH_KEYS.contains(&key);
        let values = members.filter_map(|(key, value)| is_patch(key).then_some(value));
        values.chain([input]).flat_map(strings_in).collect()
    }

    /// Whether the name says what the tool does with paths or hosts.
    pub fn is_known(&self) -> bool {
        self.work() != Work::Unknown
    }

    fn work(&self) -> Work {
        let tool = self
            .name
            .rsplit("__")
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let lists_it = |(_, names): &&(Work, &str)| names.split(' ').any(|name| name == tool);
        TOOLS
            .iter()
            .find(lists_it)
            .map_or(Work::Unknown, |(work, _)| *work)
    }

    /// What the tool does to paths and with hosts. A tool that is not known may change its paths.
    pub(crate) fn operations(&self, home: Option<&str>) -> Vec<(Kind, Certainty)> {
        let input: Value = serde_json::from_str(&self.input).unwrap_or_default();
        let work = self.work();
        let word_of = |path: &str| match home.zip(path.strip_prefix('~')) {
            Some((home, rest)) if rest.is_empty() || rest.starts_with('/') => {
                Word::new(format!("{home}{rest}"))
            }
            _ => Word::new(path),
        };
        let mut paths = paths_in_input(&input);
        paths.retain(|(key, path)| {
            !is_no_file(path) && (work != Work::Searches || !is_key_of_text(key))
        });
        if work == Work::Searches && paths.is_empty() {
            paths.push((String::new(), "."));
        }
        let mut has_path = paths.iter().any(|(key, _)| !is_key_of_text(key));
        let mut uses = Vec::new();
        for (key, path) in paths {
            let used = PathUse::new(&word_of(path), Reach::Path);
            let whole = PathUse::new(&used.path, Reach::Tree);
            let guess = PathUse {
                basis: Basis::Guess,
                ..used.clone()
            };
            match work {
                Work::Lists | Work::SearchesTheWeb => {}
                Work::Reads => uses.push(Kind::Read(used)),
                Work::Searches => {
                    let globs = ["glob", "include", "file_glob"]
                        .iter()
                        .filter_map(|key| input[key].as_str());
                    let named = globs.map(|glob| {
                        PathUse::new(&named_below(&used.path, &Word::new(glob)), Reach::Path)
                    });
                    uses.extend(named.chain([whole]).map(Kind::Read));
                }
                Work::Deletes => uses.push(Kind::Delete(whole)),
                Work::Moves if key == "source" => {
                    uses.extend([Kind::Read(whole.clone()), Kind::Delete(whole)])
                }
                Work::Writes | Work::Moves if !is_key_of_text(&key) => uses.push(Kind::Write(used)),
                Work::Writes | Work::Moves | Work::Fetches | Work::Unknown => {
                    uses.push(Kind::Write(guess))
                }
            }
        }
        // Gemini CLI's tool for many files takes globs.
        for glob in strings_in(&input["include"])
            .into_iter()
            .filter(|_| work == Work::Reads)
        {
            let any_folders = Word::unknown(Extent::Text, Origin::Computed);
            let any_name = Word::unknown(Extent::FileName, Origin::Computed);
            let path = word_of(glob)
                .replace("**", &any_folders)
                .replace("*", &any_name);
            uses.push(Kind::Read(PathUse::new(&path, Reach::Tree)));
            has_path = true;
        }
        let patched = self.patches(&input).into_iter().flat_map(paths_in_patch);
        for (path, kind) in patched.filter(|(path, _)| !is_no_file(path)) {
            uses.push(kind(PathUse::new(&word_of(path), Reach::Path)));
            has_path = true;
        }
        let guesses = if has_path {
            Vec::new()
        } else {
            guessed_uses(work, &input, word_of)
        };
        let guesses = guesses.into_iter().map(|kind| (kind, Certainty::May));
        let uses = uses.into_iter().map(|kind| (kind, Certainty::Does));
        uses.chain(guesses).chain(contacts(work, &input)).collect()
    }
}
