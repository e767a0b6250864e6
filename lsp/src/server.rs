//! The protocol. Handlers run concurrently, so each changes or copies the workspace before any
//! `await`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use crate::capabilities::server_capabilities;
use crate::features::{
    Cursor, completion, fixes, formatting, graph, hover, navigation, outline, rename, tests,
    tokens, verdicts,
};
use crate::plain_text::strip_markdown;
use crate::publisher;
use crate::root::locked;
use crate::shared::Shared;
use crate::workspace::{View, Workspace, file_path};

/// The files whose changes on disk can matter to a policy or to its skill's audit.
const WATCHED_FILES: &str = "**/*.{skillguard,json,md,sh,py,js,mjs}";

/// The handler of every request and notification.
pub struct Backend {
    client: Client,
    shared: Arc<Shared>,
    /// What the client said it can do, as JSON.
    client_capabilities: OnceLock<Value>,
}

/// The error for a request that was understood, and is refused.
fn refused(why: String) -> Error {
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

impl Backend {
    pub fn new(client: Client, shared: Arc<Shared>) -> Backend {
        Backend {
            client,
            shared,
            client_capabilities: OnceLock::new(),
        }
    }

    /// Answers in place of a message that could not be decoded.
    pub async fn unreadable(&self) -> Result<()> {
        Err(Error::parse_error())
    }

    /// Whether the client's capabilities have `true` at this JSON Pointer.
    fn client_has(&self, pointer: &str) -> bool {
        let capabilities = self.client_capabilities.get();
        capabilities.and_then(|all| all.pointer(pointer)) == Some(&Value::Bool(true))
    }

    /// Whether the list of formats at this JSON Pointer leaves out Markdown.
    fn client_lacks_markdown(&self, pointer: &str) -> bool {
        let formats = self
            .client_capabilities
            .get()
            .and_then(|all| all.pointer(pointer)?.as_array());
        formats.is_some_and(|formats| !formats.contains(&json!("markdown")))
    }

    /// Answers `skillguard/tests`.
    pub async fn list_tests(&self) -> Result<Vec<Value>> {
        publisher::search_folders_if_due(&self.shared).await;
        self.answer(tests::list).await
    }

    /// Answers `skillguard/runTests`.
    pub async fn run_tests(&self, policy: TextDocumentIdentifier) -> Result<Option<Vec<Value>>> {
        self.on_file(policy, tests::run_all).await
    }

    /// Answers `skillguard/graph`.
    pub async fn graph(&self, policy: TextDocumentIdentifier) -> Result<Option<Value>> {
        self.on_file(policy, |_, view| graph::of(view)).await
    }

    /// Tells the publisher what may have changed.
    fn touch(&self, paths: impl IntoIterator<Item = PathBuf>, search_folders: bool) {
        let mut pending = locked(&self.shared.pending);
        pending.touched.extend(paths);
        pending.search_folders |= search_folders;
        self.shared.changed.notify_one();
    }

    /// Changes the workspace. `change` returns the path of the file that it touched.
    fn update(&self, change: impl FnOnce(&mut Workspace) -> PathBuf) {
        let path = change(&mut locked(&self.shared.workspace));
        self.touch([path], false);
    }

    /// Does `work` on a snapshot of the workspace, off the main task.
    async fn answer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workspace) -> T + Send + 'static,
    ) -> Result<T> {
        let workspace = locked(&self.shared.workspace).clone();
        tokio::task::spawn_blocking(move || work(&workspace))
            .await
            .map_err(|_| Error::internal_error())
    }

    /// Does `work` on a policy file, as the first analysis that reads it saw it.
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

    /// Does `work` at a position, in each analysis that reads the file, until one has an answer.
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
        locked(&self.shared.workspace).folders = match &params.workspace_folders {
            Some(folders) => folder_paths(folders),
            None => Vec::from_iter(root),
        };
        self.client_capabilities
            .get_or_init(|| json!(params.capabilities));
        Ok(InitializeResult {
            capabilities: server_capabilities().map_err(|_| Error::internal_error())?,
            server_info: Some(ServerInfo {
                name: "skillc".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
            ..InitializeResult::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.touch([], true);
        let refreshes_hints = self.client_has("/workspace/inlayHint/refreshSupport");
        tokio::spawn(publisher::run(
            self.client.clone(),
            self.shared.clone(),
            refreshes_hints,
        ));
        if self.client_has("/workspace/didChangeWatchedFiles/dynamicRegistration") {
            // A folder that moves is reported alone, and not with the files in it.
            let anything =
                json!({"globPattern": "**/*", "kind": WatchKind::Create | WatchKind::Delete});
            let registration = Registration {
                id: "files".to_owned(),
                method: "workspace/didChangeWatchedFiles".to_owned(),
                register_options: Some(
                    json!({"watchers": [{"globPattern": WATCHED_FILES}, anything]}),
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
        for change in params.changes {
            let Some(path) = file_path(&change.uri) else {
                continue;
            };
            let moves_policies = change.typ != FileChangeType::CHANGED
                && locked(&self.shared.workspace).may_hold_policies(&path);
            self.touch([path], moves_policies);
        }
    }

    async fn did_rename_files(&self, params: RenameFilesParams) {
        let uris = params
            .files
            .iter()
            .flat_map(|file| [&file.old_uri, &file.new_uri]);
        self.touch(uris.filter_map(|uri| file_path(&uri.parse().ok()?)), true);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let removed = folder_paths(&params.event.removed);
        let mut workspace = locked(&self.shared.workspace);
        workspace.folders.retain(|folder| !removed.contains(folder));
        workspace.folders.extend(folder_paths(&params.event.added));
        self.touch([], true);
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let snippets = self.client_has("/textDocument/completion/completionItem/snippetSupport");
        let is_plain = self
            .client_lacks_markdown("/textDocument/completion/completionItem/documentationFormat");
        self.at_cursor(params.text_document_position, move |cursor| {
            let mut items = completion::complete(cursor, snippets);
            for item in &mut items {
                if is_plain
                    && let Some(Documentation::MarkupContent(content)) = &mut item.documentation
                {
                    strip_markdown(content);
                }
            }
            Some(items.into())
        })
        .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let is_plain = self.client_lacks_markdown("/textDocument/hover/contentFormat");
        self.at_cursor(params.text_document_position_params, move |cursor| {
            let mut hover = hover::hover(cursor)?;
            if is_plain && let HoverContents::Markup(content) = &mut hover.contents {
                strip_markdown(content);
            }
            Some(hover)
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.answer(move |workspace| verdicts::hints(workspace, &params))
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
        renamed.transpose().map_err(refused)
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        let nested =
            self.client_has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        self.on_file(params.text_document, move |workspace, view| {
            if nested {
                Some(outline::symbols(view.file()).into())
            } else {
                Some(outline::flat_symbols(workspace, view.file()).into())
            }
        })
        .await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<WorkspaceSymbolResponse>> {
        self.answer(move |workspace| {
            let found = outline::search(workspace, &params.query);
            Some(WorkspaceSymbolResponse::Flat(found))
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
        let creates_files = self.client_has("/workspace/workspaceEdit/documentChanges");
        self.answer(move |workspace| Some(fixes::actions(workspace, &params, creates_files)))
            .await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.on_file(params.text_document, tests::lenses).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let arguments = serde_json::from_value::<(Uri, String)>(params.arguments.into());
        let (tests::RUN_TEST, Ok((uri, name))) = (params.command.as_str(), arguments) else {
            let usage = format!("the command is {}, with a URI and a name", tests::RUN_TEST);
            return Err(Error::invalid_params(usage));
        };
        let tests::TestReport { passed, message } = self
            .answer(move |workspace| tests::run(workspace, &uri, &name))
            .await?;
        let kind = if passed {
            MessageType::INFO
        } else {
            MessageType::ERROR
        };
        self.client.show_message(kind, &message).await;
        Ok(Some(json!({"passed": passed, "message": message})))
    }
}
