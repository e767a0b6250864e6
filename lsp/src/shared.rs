//! What the request handlers and the publisher share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use tokio::sync::Notify;

use crate::workspace::Workspace;

#[derive(Default)]
pub struct Shared {
    pub workspace: Mutex<Workspace>,
    pub pending: Mutex<Pending>,
    /// Wakes the publisher when something is pending.
    pub changed: Notify,
    /// Held while the folders are searched for policies.
    pub searching: tokio::sync::Mutex<()>,
    /// Whether the client has asked for a shutdown.
    pub was_shut_down: AtomicBool,
}

/// What has happened since the last analysis.
#[derive(Default)]
pub struct Pending {
    /// The files, or whole folders, that may have changed.
    pub touched: HashSet<PathBuf>,
    /// Whether the workspace's folders have to be searched for policies again.
    pub search_folders: bool,
}
