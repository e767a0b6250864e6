//! Finds the shell blocks of a Markdown page, and the sentences in it that ask for approval.

mod sentences;
mod shell_block;

use std::iter::Peekable;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, OffsetIter, Options, Parser, Tag, TagEnd};
use skillguard_grammar::ast::Span;

use self::sentences::sentences;
use super::prose::{asks_for_approval, is_warning, names_bad_examples};
use crate::skill::front_matter_span;

#[derive(Default)]
pub(super) struct Page {
    /// Those that show what not to do are left out.
    pub blocks: Vec<Block>,
    pub approvals: Vec<Approval>,
}

/// A fenced block of shell commands.
pub(super) struct Block {
    /// The block as a shell would take it. It has one line for each line of the block.
    pub code: String,
    /// Where its first line starts in the page.
    pub start: usize,
}

/// A sentence that asks for approval.
pub(super) struct Approval {
    pub sentence: Span,
    /// From the heading above the sentence to the next heading of that level or a higher one.
    pub section: Span,
}

/// `path` counts as the title of the whole page.
pub(super) fn read(text: &str, path: &str) -> Page {
    let body_start = front_matter_span(text).map_or(0, |span| span.end);
    let parser = Parser::new_ext(&text[body_start..], Options::ENABLE_TABLES);
    let mut reader = PageReader {
        text,
        body_start,
        events: parser.into_offset_iter().peekable(),
        open_sections: Vec::new(),
        introduction: "",
        prose_end: 0,
        page: Page::default(),
    };
    reader.open_section(0, path, 0);
    reader.read_events();
    reader.close_sections(0, text.len());
    reader.page
}

struct PageReader<'a> {
    text: &'a str,
    /// The end of the front matter. The parser's offsets count from here.
    body_start: usize,
    events: Peekable<OffsetIter<'a>>,
    /// The sections around the current place, from the outermost one.
    open_sections: Vec<Section<'a>>,
    /// The last heading or sentence, unless a block has come since.
    introduction: &'a str,
    /// Text before this offset has been read, or is code.
    prose_end: usize,
    page: Page,
}

struct Section<'a> {
    /// That of its heading, or 0 for the whole page.
    level: usize,
    title: &'a str,
    start: usize,
    /// The sentences that ask for approval in it, apart from those of its subsections.
    approvals: Vec<Span>,
}

impl<'a> PageReader<'a> {
    fn read_events(&mut self) {
        while let Some((event, range)) = self.events.next() {
            let span = self.span(range);
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let title = span.of(self.text);
                    self.close_sections(level as usize, span.start);
                    self.open_section(level as usize, title, span.start);
                    self.introduction = title;
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    self.read_fenced_block(&info, span);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => self.prose_end = span.end,
                Event::Text(_) | Event::Code(_) if span.start >= self.prose_end => {
                    self.read_prose(span.start);
                }
                _ => {}
            }
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.body_start + range.start, self.body_start + range.end)
    }

    fn open_section(&mut self, level: usize, title: &'a str, start: usize) {
        self.open_sections.push(Section {
            level,
            title,
            start,
            approvals: Vec::new(),
        });
    }

    /// Ends each open section of this level or a deeper one.
    fn close_sections(&mut self, level: usize, end: usize) {
        while let Some(closed) = self.open_sections.pop_if(|section| section.level >= level) {
            let section = Span::new(closed.start, end);
            for sentence in closed.approvals {
                self.page.approvals.push(Approval { sentence, section });
            }
        }
    }

    /// `info` is the text after the opening fence.
    fn read_fenced_block(&mut self, info: &str, block: Span) {
        let start = match self.events.peek() {
            Some((_, first_line)) => self.body_start + first_line.start,
            None => block.start,
        };
        let mut content = String::new();
        let is_text = |(event, _): &(Event<'_>, Range<usize>)| matches!(event, Event::Text(_));
        while let Some((Event::Text(text), _)) = self.events.next_if(is_text) {
            content += &text;
        }
        let introduction = std::mem::take(&mut self.introduction);
        let mut titles = self.open_sections.iter().map(|section| section.title);
        let is_bad_example = is_warning(introduction) || titles.any(names_bad_examples);
        if shell_block::is_shell(info) && !is_bad_example {
            let code = shell_block::to_code(&content);
            self.page.blocks.push(Block { code, start });
        }
    }

    /// Inline marks split a sentence into several events, so prose is taken by whole lines.
    fn read_prose(&mut self, first_event: usize) {
        let text = self.text;
        let mut last_event = first_event;
        while let Some((_, range)) = self.events.next_if(|(event, _)| is_inline(event)) {
            last_event = last_event.max(self.span(range).start);
        }
        let start = text[..first_event].rfind('\n').map_or(0, |at| at + 1);
        self.prose_end = match text[last_event..].find('\n') {
            Some(length) => last_event + length,
            None => text.len(),
        };
        let mut sentences = sentences(text, Span::new(start, self.prose_end));
        self.introduction = sentences.last().map_or("", |last| last.of(text));
        sentences.retain(|sentence| asks_for_approval(sentence.of(text)));
        if let Some(section) = self.open_sections.last_mut() {
            section.approvals.extend(sentences);
        }
    }
}

fn is_inline(event: &Event<'_>) -> bool {
    matches!(
        event,
        Event::Text(_)
            | Event::Code(_)
            | Event::SoftBreak
            | Event::InlineHtml(_)
            | Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link)
    )
}
