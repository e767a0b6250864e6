//! The one task that analyses after a change, and tells the client what is different.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tower_lsp_server::Client;
use tower_lsp_server::ls_types::MessageType;

use crate::features::audit::Audits;
use crate::features::diagnostics::{Findings, of_workspace};
use crate::root::locked;
use crate::server::Shared;
use crate::workspace::find_policies;

/// Not every editor reports changes on disk, so what open policies read is looked at this often.
const POLL: Duration = Duration::from_secs(1);

/// What has happened since the last analysis.
#[derive(Default)]
pub struct Pending {
    /// Files, or whole folders.
    pub touched: HashSet<PathBuf>,
    pub search_folders: bool,
}

pub async fn run(client: Client, shared: Arc<Shared>) {
    let (mut of_policies, mut of_skills, audits) = (
        Published::new(),
        Published::new(),
        Arc::<Mutex<Audits>>::default(),
    );
    loop {
        _ = tokio::time::timeout(POLL, shared.changed.notified()).await;
        let pending = std::mem::take(&mut *locked(&shared.pending));
        if pending.search_folders {
            let folders = locked(&shared.workspace).folders.clone();
            let found = tokio::task::spawn_blocking(move || find_policies(&folders)).await;
            locked(&shared.workspace).set_found(found.unwrap_or_default());
        }
        let (workspace, audits) = (locked(&shared.workspace).clone(), audits.clone());
        let (snapshot, mut suspects) = (workspace.clone(), pending.touched.clone());
        suspects.extend(workspace.documents.keys().cloned());
        let is_suspect = move |input: &Path| input.ancestors().any(|path| suspects.contains(path));
        publish(&client, &shared, &mut of_policies, move || {
            of_workspace(&snapshot, &is_suspect)
        })
        .await;
        // An audit reads the whole skill, so the policy's own findings do not wait for it.
        let is_touched =
            move |folder: &Path| pending.touched.iter().any(|path| path.starts_with(folder));
        publish(&client, &shared, &mut of_skills, move || {
            locked(&audits).update(&workspace, &is_touched)
        })
        .await;
    }
}

type Published = HashMap<PathBuf, Findings>;

async fn publish(
    client: &Client,
    shared: &Shared,
    published: &mut Published,
    find: impl FnOnce() -> Published + Send + 'static,
) {
    let Ok(current) = tokio::task::spawn_blocking(find).await else {
        return client
            .log_message(
                MessageType::ERROR,
                "checking failed; this is a bug in skillc",
            )
            .await;
    };
    let is_stale = |path: &Path| locked(&shared.pending).touched.contains(path);
    let cleared: Vec<_> = published
        .extract_if(|path, _| !current.contains_key(path))
        .collect();
    for (_, old) in cleared {
        client.publish_diagnostics(old.uri, Vec::new(), None).await;
    }
    for (path, findings) in current {
        if !is_stale(&path) && published.get(&path) != Some(&findings) {
            client
                .publish_diagnostics(
                    findings.uri.clone(),
                    findings.diagnostics.clone(),
                    findings.version,
                )
                .await;
            published.insert(path, findings);
        }
    }
}
