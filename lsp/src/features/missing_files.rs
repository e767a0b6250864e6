//! The quick fix that creates a schema or an imported file which a policy names.

use std::collections::BTreeMap;
use std::path::Path;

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
    let text = match (keyword.token, keyword.span.of(&file.text)) {
        (Token::Import, _) => {
            "// Guards, contracts and rules for the policies that import this file.\n".to_owned()
        }
        (Token::Args, _) => schema(workspace, analysis, found, path, &ARGS)?,
        (_, root @ ("state" | "envelope")) => schema(workspace, analysis, found, path, &[root])?,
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

/// A schema with each field that the policy reads below `root`. Their types are left to the author.
fn schema(
    workspace: &Workspace,
    before: &Analysis,
    found: &Diagnostic,
    path: &Path,
    root: &[&str],
) -> Option<String> {
    let allows_anything = BTreeMap::from([(path.to_owned(), "true".to_owned())]);
    let files = Overlay {
        texts: &allows_anything,
        below: workspace,
    };
    let analysis = analyze(
        &before.sources[FileId::MAIN].path,
        &files,
        &Options::default(),
    )
    .ok()?;
    let named_in = &before.sources[found.at.file].path;
    let mut schema = json!({"type": "object", "properties": {}});
    if root == ["envelope"] {
        // An envelope has only the fields that are declared, so each that is missing is an error.
        for unknown in analysis
            .diagnostics
            .iter()
            .filter(|found| found.code == Code::UnknownField)
        {
            if analysis.sources[unknown.at.file]
                .before(unknown.at.span.start)
                .ends_with("envelope.")
            {
                declare(&mut schema, &[analysis.sources.text(unknown.at).to_owned()]);
            }
        }
        return Some(format!("{schema:#}\n"));
    }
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
    Some(format!("{schema:#}\n"))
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
