//! The protocol. Handlers run concurrently, so each changes or copies the workspace before any `await`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::{Value, json};
use skillguard_compiler::POLICY_FILE;
use tokio::sync::Notify;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use crate::completion;
use crate::features::{
    Cursor, fixes, formatting, hover, navigation, outline, rename, tests, tokens,
};
use crate::publisher::{self, Pending};
use crate::root::locked;
use crate::workspace::{View, Workspace, file_path};

#[derive(Default)]
pub struct Shared {
    pub workspace: Mutex<Workspace>,
    pub pending: Mutex<Pending>,
    pub changed: Notify,
    pub was_shut_down: AtomicBool,
}

pub struct Backend {
    client: Client,
    shared: Arc<Shared>,
    capabilities: OnceLock<Value>,
}

fn failed(why: String) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: why.into(),
        data: None,
    }
}

fn folder_paths(folders: &[WorkspaceFolder]) -> Vec<PathBuf> {
    folders
        .iter()
        .filter_map(|folder| file_path(&folder.uri))
        .collect()
}

fn capabilities() -> serde_json::Result<ServerCapabilities> {
    serde_json::from_value(json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true},
        "completionProvider": {"triggerCharacters": [".", "\"", "["]},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "foldingRangeProvider": true,
        "codeActionProvider": {"codeActionKinds": [CodeActionKind::QUICKFIX]},
        "codeLensProvider": {},
        "executeCommandProvider": {"commands": [tests::RUN_TEST]},
        "semanticTokensProvider": {"legend": tokens::legend(), "full": true},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    }))
}

impl Backend {
    pub fn new(client: Client, shared: Arc<Shared>) -> Backend {
        Backend {
            client,
            shared,
            capabilities: OnceLock::new(),
        }
    }

    pub async fn unreadable(&self) -> Result<()> {
        Err(Error::parse_error())
    }

    fn client_has(&self, pointer: &str) -> bool {
        self.capabilities.get().and_then(|all| all.pointer(pointer)) == Some(&Value::Bool(true))
    }

    fn touch(&self, paths: impl IntoIterator<Item = PathBuf>, search_folders: bool) {
        let mut pending = locked(&self.shared.pending);
        pending.touched.extend(paths);
        pending.search_folders |= search_folders;
        self.shared.changed.notify_one();
    }

    fn update(&self, change: impl FnOnce(&mut Workspace) -> PathBuf) {
        let path = change(&mut locked(&self.shared.workspace));
        self.touch([path], false);
    }

    /// Works on a snapshot, off the main task.
    async fn answer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workspace) -> T + Send + 'static,
    ) -> Result<T> {
        let workspace = locked(&self.shared.workspace).clone();
        tokio::task::spawn_blocking(move || work(&workspace))
            .await
            .map_err(|_| Error::internal_error())
    }

    async fn on_file<T: Send + 'static>(
        &self,
        document: TextDocumentIdentifier,
        work: impl FnOnce(&Workspace, &View) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.answer(move |workspace| {
            work(workspace, workspace.policy_views(&document.uri).first()?)
        })
        .await
    }

    /// The first answer that any policy which reads the file has.
    async fn at_cursor<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        work: impl Fn(&Cursor<'_>) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.answer(move |workspace| {
            let views = workspace.policy_views(&place.text_document.uri);
            views
                .iter()
                .find_map(|view| work(&Cursor::new(workspace, view, place.position)))
        })
        .await
    }
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        #[allow(deprecated, reason = "some clients send only this")]
        let root = params.root_uri.as_ref().and_then(file_path);
        locked(&self.shared.workspace).folders = params
            .workspace_folders
            .as_deref()
            .map_or_else(|| Vec::from_iter(root), folder_paths);
        _ = self.capabilities.set(json!(params.capabilities));
        Ok(InitializeResult {
            capabilities: capabilities().map_err(|_| Error::internal_error())?,
            server_info: Some(ServerInfo {
                name: "skillc".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
            ..InitializeResult::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.touch([], true);
        tokio::spawn(publisher::run(self.client.clone(), self.shared.clone()));
        if self.client_has("/workspace/didChangeWatchedFiles/dynamicRegistration") {
            let registration = Registration {
                id: "files".to_owned(),
                method: "workspace/didChangeWatchedFiles".to_owned(),
                register_options: Some(
                    json!({"watchers": [{"globPattern": "**/*.{skillguard,json,md,sh,py,js,mjs}"}]}),
                ),
            };
            let client = self.client.clone();
            tokio::spawn(async move { client.register_capability(vec![registration]).await });
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.shared.was_shut_down.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.update(|workspace| workspace.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let document = params.text_document;
        self.update(|workspace| {
            workspace.change(&document.uri, document.version, params.content_changes)
        });
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.update(|workspace| workspace.path_of(&params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.update(|workspace| workspace.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        let is_new_policy = |change: &FileEvent| {
            change.typ != FileChangeType::CHANGED && change.uri.as_str().ends_with(POLICY_FILE)
        };
        let paths = params
            .changes
            .iter()
            .filter_map(|change| file_path(&change.uri));
        self.touch(paths, params.changes.iter().any(is_new_policy));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let (removed, mut workspace) = (
            folder_paths(&params.event.removed),
            locked(&self.shared.workspace),
        );
        workspace.folders.retain(|folder| !removed.contains(folder));
        workspace.folders.extend(folder_paths(&params.event.added));
        self.touch([], true);
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let snippets = self.client_has("/textDocument/completion/completionItem/snippetSupport");
        self.at_cursor(params.text_document_position, move |cursor| {
            Some(completion::complete(cursor, snippets).into())
        })
        .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.at_cursor(params.text_document_position_params, hover::hover)
            .await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at_cursor(params.text_document_position_params, |cursor| {
            navigation::definition(cursor).map(Into::into)
        })
        .await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_definition = params.context.include_declaration;
        self.at_cursor(params.text_document_position, move |cursor| {
            navigation::references(cursor, with_definition)
        })
        .await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.at_cursor(params, |cursor| {
            rename::prepare(cursor).map(PrepareRenameResponse::Range)
        })
        .await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let name = params.new_name;
        let renamed = self
            .at_cursor(params.text_document_position, move |cursor| {
                rename::rename(cursor, &name)
            })
            .await?;
        renamed.transpose().map_err(failed)
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        let nested =
            self.client_has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        self.on_file(params.text_document, move |workspace, view| {
            Some(match nested {
                true => outline::symbols(view.file()).into(),
                false => outline::flat_symbols(workspace, view.file()).into(),
            })
        })
        .await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<WorkspaceSymbolResponse>> {
        self.answer(move |workspace| {
            Some(WorkspaceSymbolResponse::Flat(outline::search(
                workspace,
                &params.query,
            )))
        })
        .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.on_file(params.text_document, |_, view| {
            Some(outline::folds(view.file()))
        })
        .await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.on_file(params.text_document, |_, view| {
            formatting::edits(view.file())
        })
        .await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        self.on_file(params.text_document, |_, view| {
            Some(tokens::tokens(view).into())
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.answer(move |workspace| Some(fixes::actions(workspace, &params)))
            .await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.on_file(params.text_document, tests::lenses).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let arguments = serde_json::from_value(params.arguments.into())
            .ok()
            .filter(|_| params.command == tests::RUN_TEST);
        let (uri, name): (Uri, String) = arguments.ok_or_else(|| {
            Error::invalid_params(format!(
                "the command is {}, with a URI and a name",
                tests::RUN_TEST
            ))
        })?;
        let outcome = self
            .answer(move |workspace| tests::run(workspace, &uri, &name))
            .await?;
        let kind = if outcome.is_ok() {
            MessageType::INFO
        } else {
            MessageType::ERROR
        };
        let (Ok(message) | Err(message)) = &outcome;
        self.client.show_message(kind, message).await;
        Ok(Some(json!({"passed": outcome.is_ok(), "message": message})))
    }
}
