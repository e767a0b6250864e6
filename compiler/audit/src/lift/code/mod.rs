//! Reads Python and JavaScript, on tree-sitter's grammars.
//!
//! Values are followed by name within one file, through assignments, parameters and returns. The
//! order of statements is ignored: a variable holds all that is ever assigned to it.

mod calls;
mod expressions;
mod function_call;
mod imports;
mod library;
mod reader;
mod request;
mod spawn;
mod statements;
mod syntax;
mod value;
mod variables;

use skillguard_compiler::FileId;
use tree_sitter::{Language, Parser};

use self::reader::{MAX_DEPTH, Reader};
use super::site::Reading;

/// The file is read this many times, so that a value also reaches the uses that stand before it.
const PASSES: usize = 4;

pub(super) fn read(file: FileId, text: &str, grammar: Language) -> Reading {
    let mut parser = Parser::new();
    if parser.set_language(&grammar).is_err() {
        return Reading::default();
    }
    let Some(tree) = parser.parse(text, None) else {
        return Reading::default();
    };
    let mut reader = Reader::new(file, text);
    for _ in 0..PASSES {
        reader.sites.clear();
        reader.value(tree.root_node());
    }
    let mut unread = Vec::new();
    if let Some(at) = reader.too_deep {
        let message = format!("code that is nested over {MAX_DEPTH} deep is passed over");
        unread.push((at, message));
    }
    Reading {
        reaches_out: reader.reaches_out,
        libraries: reader.imports.unknown_modules(),
        sites: reader.sites,
        unread,
    }
}
