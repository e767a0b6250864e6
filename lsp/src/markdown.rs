//! Markdown in which an author's text stays text.

use tower_lsp_server::ls_types::{MarkupContent, MarkupKind};

pub fn content(value: String) -> MarkupContent {
    MarkupContent {
        kind: MarkupKind::Markdown,
        value,
    }
}

pub fn escaped(text: &str) -> String {
    let backslash = |c: char| "\\`*_[]<>#|~&!".contains(c).then_some('\\');
    text.chars()
        .flat_map(|c| backslash(c).into_iter().chain([c]))
        .collect()
}

pub fn fenced(language: &str, code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}
