//! The one task that analyses after a change, and tells the client what is different.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::spawn_blocking;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::MessageType;

use crate::features::audit::Audits;
use crate::features::diagnostics::{Findings, of_workspace};
use crate::root::locked;
use crate::shared::Shared;
use crate::workspace::{Workspace, find_policies};

/// Not every editor reports changes on disk, so what open policies read is looked at this often.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

type FindingsByFile = HashMap<PathBuf, Findings>;

/// Publishes diagnostics for as long as the server runs. `refreshes_hints` is whether the client can
/// be told to ask for the verdicts in SKILL.md again.
pub async fn run(client: Client, shared: Arc<Shared>, refreshes_hints: bool) {
    let mut of_policies = Publisher::new(&client, &shared);
    let mut of_skills = Publisher::new(&client, &shared);
    let audits = Arc::<Mutex<Audits>>::default();
    loop {
        // Either way it is time to look.
        let _woken_or_timed_out =
            tokio::time::timeout(POLL_INTERVAL, shared.changed.notified()).await;
        let touched = std::mem::take(&mut locked(&shared.pending).touched);
        search_folders_if_due(&shared).await;
        let workspace = locked(&shared.workspace).clone();
        of_policies
            .publish(check_policies(workspace.clone(), touched.clone()))
            .await;
        if refreshes_hints && !touched.is_empty() {
            let client = client.clone();
            tokio::spawn(async move { client.inlay_hint_refresh().await });
        }
        // An audit reads the whole skill, so the findings in policies do not wait for it.
        of_skills
            .publish(audit_skills(audits.clone(), workspace, touched))
            .await;
    }
}

/// Returns once the workspace knows the policies in its folders.
pub async fn search_folders_if_due(shared: &Shared) {
    let _only_search = shared.searching.lock().await;
    if !std::mem::take(&mut locked(&shared.pending).search_folders) {
        return;
    }
    let folders = locked(&shared.workspace).folders.clone();
    let found = spawn_blocking(move || find_policies(&folders)).await;
    locked(&shared.workspace).set_found(found.unwrap_or_default());
}

/// The work of checking each policy that reads a touched file or an open one.
fn check_policies(
    workspace: Workspace,
    touched: HashSet<PathBuf>,
) -> impl FnOnce() -> FindingsByFile {
    let mut suspects = touched;
    suspects.extend(workspace.documents.keys().cloned());
    move || {
        let is_suspect = |input: &Path| input.ancestors().any(|path| suspects.contains(path));
        of_workspace(&workspace, &is_suspect)
    }
}

/// The work of auditing each skill in whose folder something was touched.
fn audit_skills(
    audits: Arc<Mutex<Audits>>,
    workspace: Workspace,
    touched: HashSet<PathBuf>,
) -> impl FnOnce() -> FindingsByFile {
    move || {
        let is_touched = |folder: &Path| touched.iter().any(|path| path.starts_with(folder));
        locked(&audits).update(&workspace, &is_touched)
    }
}

/// Keeps the client up to date with one kind of findings.
struct Publisher<'a> {
    client: &'a Client,
    shared: &'a Shared,
    /// What the client has been told.
    published: FindingsByFile,
}

impl<'a> Publisher<'a> {
    fn new(client: &'a Client, shared: &'a Shared) -> Self {
        Publisher {
            client,
            shared,
            published: HashMap::new(),
        }
    }

    /// Runs `find` off the main task, and sends what differs from the last time.
    async fn publish(&mut self, find: impl FnOnce() -> FindingsByFile + Send + 'static) {
        let client = self.client;
        let Ok(current) = spawn_blocking(find).await else {
            let message = "checking failed; this is a bug in skillc";
            return client.log_message(MessageType::ERROR, message).await;
        };
        let is_cleared = |path: &PathBuf, _: &mut Findings| !current.contains_key(path);
        let cleared: Vec<_> = self.published.extract_if(is_cleared).collect();
        for (_, old) in cleared {
            client.publish_diagnostics(old.uri, Vec::new(), None).await;
        }
        for (path, findings) in current {
            // A file that has changed meanwhile is about to be analysed again.
            let is_stale = locked(&self.shared.pending).touched.contains(&path);
            if is_stale || self.published.get(&path) == Some(&findings) {
                continue;
            }
            let Findings {
                uri,
                version,
                diagnostics,
            } = findings.clone();
            client.publish_diagnostics(uri, diagnostics, version).await;
            self.published.insert(path, findings);
        }
    }
}
