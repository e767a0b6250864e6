//! Reads the files that a policy imports, and reports the syntax errors of each.

use skillguard_format::spelling::joined;
use skillguard_grammar::ast::Item;
use skillguard_grammar::parse;

use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location, SourceFile, Sources, beside};
use crate::schema::Loader;

const MAX_DEPTH: usize = 64;

/// The policy's files, each after those that it imports. A file that is imported twice counts once.
pub(super) fn load_all(loader: &mut Loader<'_>) -> Vec<FileId> {
    let mut order = Vec::new();
    visit(loader, FileId::MAIN, &mut Vec::new(), &mut order);
    order
}

/// `chain` holds the files whose imports led to this one, the main file first.
fn visit(loader: &mut Loader<'_>, file: FileId, chain: &mut Vec<FileId>, order: &mut Vec<FileId>) {
    let source = loader.sources[file].clone();
    for error in &source.syntax.errors {
        let mut diagnostic = Diagnostic::new(Code::Syntax, file.at(error.span), &error.message);
        if let Some(help) = &error.help {
            diagnostic = diagnostic.help(help);
        }
        loader.report.add(diagnostic);
    }
    chain.push(file);
    for item in &source.syntax.items {
        let Item::Import(name) = &item.node else {
            continue;
        };
        let path = beside(&source.path, &name.node);
        let at = file.at(name.span);
        if let Some(known) = loader.sources.find(&path) {
            if let Some(start) = chain.iter().position(|open| *open == known) {
                loader
                    .report
                    .add(cycle(&loader.sources, &chain[start..], at));
            }
        } else if chain.len() >= MAX_DEPTH {
            let message = format!("imports are nested more than {MAX_DEPTH} deep");
            let too_deep = Diagnostic::new(Code::TooLarge, at, message)
                .help("import the files from the policy itself");
            loader.report.add(too_deep);
        } else if let Some(text) = loader.read(&path, at) {
            let syntax = parse(&text);
            let imported = loader.sources.add(SourceFile::new(path, text, syntax));
            visit(loader, imported, chain, order);
        }
    }
    chain.pop();
    order.push(file);
}

/// The error for the import at `at`, which leads from the last file of `circle` back to the first.
fn cycle(sources: &Sources, circle: &[FileId], at: Location) -> Diagnostic {
    let files = circle.iter().chain(circle.first());
    let names = joined(files.map(|file| sources[*file].path.display()), " -> ");
    let message = format!("these files import each other: {names}");
    Diagnostic::new(Code::Cycle, at, message).help("remove this import")
}
