//! The language server. It learns everything about a policy from the compiler's `analyze()`.
//!
//! This crate serves `skillc lsp`, and is not a stable interface.

mod capabilities;
mod features;
mod framing;
mod plain_text;
mod publisher;
mod root;
mod server;
mod shared;
mod workspace;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use skillguard_completion::{describe, markdown, positions, vocabulary};
use tower_lsp_server::{LspService, Server};

use crate::server::Backend;
use crate::shared::Shared;

/// A worker thread's stack. It is larger than the command line's, so the limits on nesting hold
/// here.
const STACK_BYTES: usize = 16 << 20;
/// The size of the pipe between the input filter and the server.
const PIPE_BYTES: usize = 1 << 16;

/// Serves until the client leaves. Returns whether it asked for a shutdown first.
pub fn serve_stdio() -> std::io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(STACK_BYTES)
        .build()?;
    let shared = Arc::new(Shared::default());
    runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Backend::new(client, shared.clone()))
            .custom_method(framing::UNREADABLE, Backend::unreadable)
            .custom_method("skillguard/tests", Backend::list_tests)
            .custom_method("skillguard/runTests", Backend::run_tests)
            .custom_method("skillguard/graph", Backend::graph)
            .finish();
        let (clean_input, filter_output) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(framing::filter(tokio::io::stdin(), filter_output));
        Server::new(clean_input, tokio::io::stdout(), socket)
            .serve(service)
            .await;
    });
    // A read of standard input may still be waiting.
    runtime.shutdown_background();
    Ok(shared.was_shut_down.load(Ordering::Relaxed))
}
