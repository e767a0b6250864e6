//! The quick fix that creates a schema or an imported file which a policy names.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skillguard_compiler::{
    Analysis, Code, Diagnostic, FileId, Files, Options, Overlay, ReadError, analyze,
};
use skillguard_format::condition::ARGS;
use skillguard_grammar::Token;
use tower_lsp_server::ls_types::WorkspaceEdit;

use crate::workspace::Workspace;

/// The title and the edit of the fix, if the finding is that such a file is not there.
pub fn creating(
    workspace: &Workspace,
    analysis: &Analysis,
    found: &Diagnostic,
) -> Option<(String, WorkspaceEdit)> {
    let path = analysis.index.links.get(&found.at)?;
    if found.code != Code::UnreadableFile || workspace.read_text(path) != Err(ReadError::NotFound) {
        return None;
    }
    let file = &analysis.sources[found.at.file];
    let keyword = file
        .syntax
        .lexemes
        .iter()
        .rfind(|lexeme| lexeme.span.end <= found.at.span.start)?;
    let with_any_schema = || {
        let files = Overlay {
            texts: &BTreeMap::from([(path.clone(), "true".to_owned())]),
            below: workspace,
        };
        let policy = &analysis.sources[FileId::MAIN].path;
        analyze(policy, &files, &Options::default()).ok()
    };
    let text = match (keyword.token, keyword.span.of(&file.text)) {
        (Token::Import, _) => {
            "// Guards, contracts and rules for the policies that import this file.\n".to_owned()
        }
        (Token::Args, _) => schema_of_paths(&with_any_schema()?, analysis, found, &ARGS),
        (_, "state") => schema_of_paths(&with_any_schema()?, analysis, found, &["state"]),
        (_, "envelope") => envelope_schema(&with_any_schema()?),
        _ => return None,
    };
    let uri = workspace.uri_of(path)?;
    let start = json!({"line": 0, "character": 0});
    let edit = json!({"documentChanges": [
        {"kind": "create", "uri": uri},
        {
            "textDocument": {"uri": uri, "version": null},
            "edits": [{"range": {"start": start, "end": start}, "newText": text}],
        },
    ]});
    let title = format!("Create {}", analysis.sources.text(found.at));
    Some((title, serde_json::from_value(edit).ok()?))
}

/// A schema with each field of the envelope that the policy reads. An envelope has only the fields
/// that are declared, so each of those is an error now.
fn envelope_schema(analysis: &Analysis) -> String {
    let mut schema = json!({"type": "object", "properties": {}});
    for unknown in &analysis.diagnostics {
        let before = analysis.sources[unknown.at.file].before(unknown.at.span.start);
        if unknown.code == Code::UnknownField && before.ends_with("envelope.") {
            declare(&mut schema, &[analysis.sources.text(unknown.at).to_owned()]);
        }
    }
    format!("{schema:#}\n")
}

/// A schema with each field that the policy reads below `root`. Their types are left to the author.
/// `found` belongs to the analysis from `before` the schema was there.
fn schema_of_paths(
    analysis: &Analysis,
    before: &Analysis,
    found: &Diagnostic,
    root: &[&str],
) -> String {
    let named_in = &before.sources[found.at.file].path;
    let mut schema = json!({"type": "object", "properties": {}});
    for (rule, source) in analysis.outline.rules().zip(analysis.index.rules()) {
        let names_schema = analysis.sources[source.block.file].path == *named_in
            && source.block.span.touches(found.at.span.start);
        if root == ARGS && !names_schema {
            continue;
        }
        let paths = rule.clauses.iter().flat_map(|clause| clause.check.paths());
        for keys in paths.filter_map(|path| path.after(root)) {
            declare(&mut schema, keys);
        }
    }
    format!("{schema:#}\n")
}

fn declare(schema: &mut Value, keys: &[String]) {
    if let Some((key, rest)) = keys.split_first() {
        schema["type"] = json!("object");
        let field = &mut schema["properties"][key];
        if field.is_null() {
            *field = json!({});
        }
        declare(field, rest);
    }
}
