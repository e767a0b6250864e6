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

use std::collections::BTreeSet;

use skillguard_format::spelling::is_identifier;
use tree_sitter::{Language, Parser};

use self::reader::{MAX_DEPTH, Reader};
use super::site::Reading;
use crate::skill::SkillFile;

/// The file is read this many times, so that a value also reaches the uses that stand before it.
const PASSES: usize = 4;

pub(super) fn read(file: &SkillFile, text: &str, grammar: Language) -> Reading {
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
        sites: reader.sites,
        template: template(&reader.flags),
        unread,
    }
}

/// A binding's template with an optional place for each flag, such as `[--out-dir {out_dir}] ...`.
fn template(flags: &BTreeSet<String>) -> Option<String> {
    let mut places = String::new();
    for flag in flags {
        let name = flag[2..].replace('-', "_");
        if is_identifier(&name) {
            places += &format!("[{flag} {{{name}}}] ");
        }
    }
    if places.is_empty() {
        None
    } else {
        Some(places + "...")
    }
}
