//! The YAML at the top of a SKILL.md.

use serde_json::Value;
use skillguard_grammar::ast::Span;

/// The fields that the audit reads.
pub(super) struct FrontMatter {
    /// It is `None` if the name is missing, or has characters that could mislead a reader.
    pub name: Option<String>,
    pub description: String,
    pub allowed_tools: Vec<String>,
    pub required_programs: Vec<String>,
    /// If it is not valid, each line was read as `key: value`.
    pub is_valid_yaml: bool,
}

/// The text between the two lines of dashes that a file starts with.
pub(crate) fn front_matter_span(text: &str) -> Option<Span> {
    let mut start = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        match start {
            None if line.trim().is_empty() => {}
            None if line.trim() == "---" => start = Some(offset + line.len()),
            None => return None,
            Some(start) if line.trim_end() == "---" => return Some(Span::new(start, offset)),
            Some(_) => {}
        }
        offset += line.len();
    }
    None
}

impl FrontMatter {
    pub fn parse(yaml: &str) -> FrontMatter {
        let parsed = serde_saphyr::from_str(yaml).ok().filter(Value::is_object);
        let is_valid_yaml = parsed.is_some();
        let fields = parsed.unwrap_or_else(|| fields_by_line(yaml));
        let name = fields["name"].as_str().map(str::trim);
        FrontMatter {
            name: name.filter(|name| is_plain(name)).map(str::to_owned),
            description: fields["description"].as_str().unwrap_or("").to_owned(),
            allowed_tools: tool_names(&fields["allowed-tools"]),
            required_programs: required_programs(&fields["metadata"]),
            is_valid_yaml,
        }
    }
}

/// Reads each line that is not indented as `key: value`.
///
/// Many published skills have an unquoted colon in a value, and agents read them all the same.
fn fields_by_line(yaml: &str) -> Value {
    yaml.lines()
        .filter(|line| !line.starts_with(char::is_whitespace))
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key, value.trim().trim_matches(['"', '\''])))
        .collect()
}

/// OpenClaw has these at `metadata.openclaw.requires.bins`, and its earlier names stand for `openclaw` too.
fn required_programs(metadata: &Value) -> Vec<String> {
    let agents = metadata
        .as_object()
        .into_iter()
        .flat_map(|agents| agents.values());
    let programs = agents
        .filter_map(|agent| agent["requires"]["bins"].as_array())
        .flatten();
    programs
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_control() || skillguard_grammar::misleads(c))
}

/// The names in `allowed-tools`, which is a list, or a text with spaces or commas between the
/// names.
///
/// Within parentheses neither ends a name, as in `Bash(git push:*)`.
fn tool_names(field: &Value) -> Vec<String> {
    let items = match field.as_array() {
        Some(items) => items.as_slice(),
        None => std::slice::from_ref(field),
    };
    let mut depth = 0;
    let mut ends_name = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        depth <= 0 && (c == ',' || c.is_whitespace())
    };
    let mut names = Vec::new();
    for text in items.iter().filter_map(Value::as_str) {
        let pieces = text.split(&mut ends_name);
        names.extend(pieces.filter(|name| !name.is_empty()).map(str::to_owned));
    }
    names
}
