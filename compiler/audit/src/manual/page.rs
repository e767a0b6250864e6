//! Finds the commands of a Markdown page, and its sentences.

use std::iter::Peekable;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, OffsetIter, Options, Parser, Tag, TagEnd};
use skillguard_grammar::ast::Span;

use super::commands::{Block, Marking, split};
use super::json;
use super::prose::{asks_for_approval, is_warning, names_bad_examples};
use super::sentences::sentences;
use crate::skill::{Skill, front_matter_span, span_of};

/// Of the text around inline code, this many bytes on each side are taken to speak of it.
const NEAR_BYTES: usize = 200;

/// What shows how not to do something is left out of it.
#[derive(Default)]
pub(crate) struct Page {
    pub blocks: Vec<Block>,
    /// Each piece of inline code that is one word, such as the name of a tool.
    pub names: Vec<Span>,
    /// What each block of JSON that is the input of a tool has it do.
    pub actions: Vec<Span>,
    pub sentences: Vec<Span>,
    pub approvals: Vec<Approval>,
    /// The blocks in other programming languages than shell.
    pub unread_blocks: Vec<Span>,
}

/// A sentence that asks for approval.
pub(crate) struct Approval {
    pub sentence: Span,
    /// From the heading above the sentence to the next heading of that level or a higher one.
    pub section: Span,
}

/// `path` counts as the title of the whole page.
pub(super) fn read(text: &str, path: &str, skill: &Skill) -> Page {
    let body_start = front_matter_span(text).map_or(0, |span| span.end);
    let parser = Parser::new_ext(&text[body_start..], Options::ENABLE_TABLES);
    let mut reader = PageReader {
        skill,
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
    skill: &'a Skill,
    text: &'a str,
    /// The end of the front matter. The parser's offsets count from here.
    body_start: usize,
    events: Peekable<OffsetIter<'a>>,
    /// The sections around the current place, from the outermost one.
    open_sections: Vec<Section>,
    /// The last heading or sentence, unless a block has come since.
    introduction: &'a str,
    /// Text before this offset has been read, or is code.
    prose_end: usize,
    page: Page,
}

struct Section {
    /// That of its heading, or 0 for the whole page.
    level: usize,
    /// Its title says that it shows what not to do.
    has_bad_examples: bool,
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
                    self.read_block(&info, span);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => self.read_block("", span),
                Event::Code(code) => {
                    self.read_inline_code(&code, span);
                    self.read_prose(span.start);
                }
                Event::Text(_) => self.read_prose(span.start),
                _ => {}
            }
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.body_start + range.start, self.body_start + range.end)
    }

    fn open_section(&mut self, level: usize, title: &str, start: usize) {
        self.open_sections.push(Section {
            level,
            has_bad_examples: names_bad_examples(title),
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
    fn read_block(&mut self, info: &str, block: Span) {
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
        let marking = Marking::of_block(info);
        if self.has_bad_examples() || is_warning(introduction) {
            return;
        }
        if marking == Marking::OtherLanguage {
            self.page
                .unread_blocks
                .push(Span::new(block.start, block.start));
        } else if marking == Marking::Data {
            self.read_json(&content, block);
        } else {
            self.page.blocks.push(Block {
                start,
                marking,
                commands: split(&content, introduction, self.skill),
            });
        }
    }

    fn read_json(&mut self, content: &str, block: Span) {
        let calls = json::read(content);
        let place_of = |text: &str| {
            let found = span_of(block.of(self.text), text).unwrap_or_default();
            Span::new(block.start + found.start, block.start + found.end)
        };
        for server in &calls.servers {
            self.page.blocks.push(Block {
                start: place_of("\"command\"").start,
                marking: Marking::Plain,
                commands: split(server, "", self.skill),
            });
        }
        self.page
            .actions
            .extend(calls.actions.iter().map(|action| place_of(action)));
    }

    fn has_bad_examples(&self) -> bool {
        self.open_sections
            .iter()
            .any(|section| section.has_bad_examples)
    }

    fn read_inline_code(&mut self, code: &str, span: Span) {
        let from = self
            .text
            .floor_char_boundary(span.start.saturating_sub(NEAR_BYTES));
        let to = self.text.floor_char_boundary(span.end + NEAR_BYTES);
        let before = self.text[from..span.start]
            .rsplit('\n')
            .next()
            .unwrap_or("");
        let before = before.rsplit(". ").next().unwrap_or("");
        let after = self.text[span.end..to].lines().next().unwrap_or("");
        let is_one_word = !code.contains(' ');
        if is_one_word && !code.contains(['.', '/']) {
            self.page.names.push(span);
        } else if !self.has_bad_examples() && !is_warning(&format!("{before} {after}")) {
            let has_words = before.contains(char::is_alphabetic);
            let mut commands = split(code, "", self.skill);
            for command in commands.iter_mut().filter(|one| one.comment.is_empty()) {
                command.comment = if has_words { before } else { after }.to_owned();
            }
            self.page.blocks.push(Block {
                start: span.start,
                marking: Marking::Inline,
                commands,
            });
        }
    }

    /// Inline marks split a sentence into several events, so prose is taken by whole lines.
    fn read_prose(&mut self, first_event: usize) {
        if first_event < self.prose_end {
            return;
        }
        let text = self.text;
        let mut last_event = first_event;
        while let Some((event, range)) = self.events.next_if(|(event, _)| is_inline(event)) {
            let span = self.span(range);
            last_event = last_event.max(span.start);
            if let Event::Code(code) = event {
                self.read_inline_code(&code, span);
            }
        }
        let start = text[..first_event].rfind('\n').map_or(0, |at| at + 1);
        self.prose_end = match text[last_event..].find('\n') {
            Some(length) => last_event + length,
            None => text.len(),
        };
        let mut sentences = sentences(text, Span::new(start, self.prose_end));
        self.introduction = sentences.last().map_or("", |last| last.of(text));
        if !self.has_bad_examples() {
            self.page.sentences.extend(&sentences);
        }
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
