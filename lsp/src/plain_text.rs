//! For clients that show no Markdown.

use pulldown_cmark::{Event, Parser, TagEnd};
use tower_lsp_server::ls_types::{MarkupContent, MarkupKind};

/// Takes the marks out of Markdown, and keeps its paragraphs.
pub fn strip_markdown(content: &mut MarkupContent) {
    let mut text = String::new();
    for event in Parser::new(&content.value) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                text += &part
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::CodeBlock | TagEnd::Item) => {
                text += "\n"
            }
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => text += "\n\n",
            _ => {}
        }
    }
    content.kind = MarkupKind::PlainText;
    content.value = text.trim_end().to_owned();
}
