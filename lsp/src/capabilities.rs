//! What the server tells a client that it can do.

use serde_json::json;
use tower_lsp_server::ls_types::{
    CodeActionKind, InlayHintServerCapabilities, OneOf, ServerCapabilities, TextDocumentSyncKind,
};

use crate::features::{tests, tokens};

pub fn server_capabilities() -> serde_json::Result<ServerCapabilities> {
    // Read as a part of the whole, this would lose its selector.
    let in_skill_files = serde_json::from_value(json!({
        "documentSelector": [{"scheme": "file", "pattern": "**/SKILL.md"}],
    }))?;
    let hints = InlayHintServerCapabilities::RegistrationOptions(in_skill_files);
    let others = serde_json::from_value(json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {
            "openClose": true,
            "change": TextDocumentSyncKind::INCREMENTAL,
            "save": true,
        },
        "completionProvider": {"triggerCharacters": [".", "\"", "["]},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "foldingRangeProvider": true,
        "codeActionProvider": {"codeActionKinds": [CodeActionKind::QUICKFIX, CodeActionKind::SOURCE_FIX_ALL]},
        "codeLensProvider": {},
        "executeCommandProvider": {"commands": [tests::RUN_TEST]},
        "semanticTokensProvider": {"legend": tokens::legend(), "full": true},
        "workspace": {
            "workspaceFolders": {"supported": true, "changeNotifications": true},
            "fileOperations": {"didRename": {"filters": [{"pattern": {"glob": "**/*"}}]}},
        },
    }))?;
    Ok(ServerCapabilities {
        inlay_hint_provider: Some(OneOf::Right(hints)),
        ..others
    })
}
