//! Markdown about a field or a name, which hover and completion both show.

use skillguard_compiler::Analysis;
use skillguard_compiler::index::{Occurrence, SymbolKind};
use skillguard_compiler::schema::{Schemas, Type};
use skillguard_format::condition::Path;
use skillguard_format::spelling::clipped;

use crate::markdown::{escaped, fenced, paragraphs};

const MAX_SOURCE_BYTES: usize = 4000;

/// Some of a policy's source as a block of code, cut short if it is long.
pub fn source_block(source: &str) -> String {
    fenced("skillguard", &clipped(source.to_owned(), MAX_SOURCE_BYTES))
}

/// What the schema says of a field, and who writes it. Below an item of a list there is no path.
pub fn field(schemas: &Schemas, path: Option<&Path>, of: &Type) -> String {
    let description = escaped(&schemas.description(of));
    paragraphs([description, path.map_or("", trust).to_owned()])
}

/// Whether the value at `path` is evidence, and why.
fn trust(path: &Path) -> &'static str {
    if path.is_state() {
        "**Trusted**: the host supplies it."
    } else if path.is_trusted() {
        "**Trusted**: the host attests it."
    } else if path.0.first().is_some_and(|root| root == "holes") {
        "**A claim**: a model answers it, so it is never evidence."
    } else {
        "**A claim**: the sender writes it, so it is never evidence."
    }
}

/// The source of the item that defines a name, with its `///` comment. Of a variable, just its
/// line.
pub fn symbol(analysis: &Analysis, symbol: &Occurrence) -> String {
    let name = symbol.definition.span;
    let file = &analysis.sources[symbol.definition.file];
    let mut items = file.syntax.items.iter();
    let Some(item) = items.rfind(|item| item.span.start <= name.start) else {
        return String::new();
    };
    if symbol.kind == SymbolKind::Variable {
        let line = file.line(file.line_of(name.start)).unwrap_or(name);
        return source_block(line.of(&file.text).trim());
    }
    let source = source_block(item.span.of(&file.text).trim());
    let comment = file.syntax.documentation(&file.text, item.span.start);
    paragraphs([source, escaped(&comment)])
}
