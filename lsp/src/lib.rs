//! The language server. It learns everything about a policy from the compiler's `analyze()`.
//!
//! This crate serves `skillc lsp`, and is not a stable interface.

mod completion;
mod features;
mod framing;
mod markdown;
mod positions;
mod publisher;
mod root;
mod server;
mod workspace;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tower_lsp_server::{LspService, Server};

use crate::server::{Backend, Shared};

/// As much as the command line's main thread has, and more.
const STACK_BYTES: usize = 16 << 20;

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
            .finish();
        let (clean_input, filter_output) = tokio::io::duplex(1 << 16);
        tokio::spawn(framing::filter(tokio::io::stdin(), filter_output));
        Server::new(clean_input, tokio::io::stdout(), socket)
            .serve(service)
            .await;
    });
    // A read of standard input may still be waiting.
    runtime.shutdown_background();
    Ok(shared.was_shut_down.load(Ordering::Relaxed))
}
