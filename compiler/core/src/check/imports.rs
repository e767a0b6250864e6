//! Reads the files that a policy imports.

use skillguard_grammar::ast::Item;
use skillguard_grammar::parse;

use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, SourceFile, beside};
use crate::schema::Loader;

const MAX_DEPTH: usize = 64;

/// The policy's files, each after those that it imports. A file that is imported twice counts once.
pub(super) fn load_all(loader: &mut Loader<'_>) -> Vec<FileId> {
    let mut order = Vec::new();
    visit(loader, &mut vec![FileId::MAIN], &mut order);
    order
}

fn visit(loader: &mut Loader<'_>, chain: &mut Vec<FileId>, order: &mut Vec<FileId>) {
    let Some(&file) = chain.last() else { return };
    let source = loader.sources[file].clone();
    for error in &source.syntax.errors {
        let mut diagnostic = Diagnostic::new(Code::Syntax, file.at(error.span), &error.message);
        diagnostic.help.extend(error.help.clone());
        loader.report.add(diagnostic);
    }
    for item in &source.syntax.items {
        let Item::Import(name) = &item.node else {
            continue;
        };
        let (path, at) = (beside(&source.path, &name.node), file.at(name.span));
        if let Some(known) = loader.sources.find(&path) {
            if let Some(start) = chain.iter().position(|open| *open == known) {
                let names = chain[start..]
                    .iter()
                    .chain([&known])
                    .map(|file| loader.sources[*file].path.display().to_string());
                let message = format!(
                    "these files import each other: {}",
                    names.collect::<Vec<_>>().join(" -> ")
                );
                loader
                    .report
                    .add(Diagnostic::new(Code::Cycle, at, message).help("remove this import"));
            }
        } else if chain.len() >= MAX_DEPTH {
            let message = format!("imports are nested more than {MAX_DEPTH} deep");
            loader.report.add(
                Diagnostic::new(Code::TooLarge, at, message)
                    .help("import the files from the policy itself"),
            );
        } else if let Some(text) = loader.read(&path, at) {
            let syntax = parse(&text);
            chain.push(loader.sources.add(SourceFile::new(path, text, syntax)));
            visit(loader, chain, order);
            chain.pop();
        }
    }
    order.push(file);
}
