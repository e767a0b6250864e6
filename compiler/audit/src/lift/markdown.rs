//! The command blocks of a page, and the sentences in it that ask for approval.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use skillguard_grammar::ast::Span;

use super::prose::{asks_for_approval, is_warning, names_bad_examples};
use crate::skill::front_matter;

pub(super) struct Block {
    /// Shell, with the lines of its source.
    pub code: String,
    /// Where its first line starts.
    pub start: usize,
}

pub(super) struct Approval {
    pub sentence: Span,
    /// From its heading to the next of that level.
    pub section: Span,
}

#[derive(Default)]
pub(super) struct Page {
    pub blocks: Vec<Block>,
    pub approvals: Vec<Approval>,
}

const SHELL_NAMES: [&str; 8] = [
    "",
    "bash",
    "sh",
    "shell",
    "zsh",
    "console",
    "shell-session",
    "terminal",
];

/// Makes `<id>` a variable, drops prompts, and blanks the lines that a comment marks as bad.
fn as_shell(text: &str) -> String {
    let (has_prompts, mut is_bad) = (text.lines().any(|line| line.starts_with("$ ")), false);
    let mut continues = false;
    let lines = text.lines().map(|line| {
        let comment = line.trim_start().strip_prefix('#');
        is_bad = comment.map_or(is_bad && !line.trim().is_empty(), is_warning);
        let is_marked = line
            .split_once(" # ")
            .is_some_and(|(_, remark)| is_warning(remark));
        let is_output = has_prompts && !continues && !line.starts_with("$ ");
        continues = line.ends_with('\\');
        if is_bad || is_marked || is_output {
            String::new()
        } else {
            without_placeholders(line.strip_prefix("$ ").unwrap_or(line))
        }
    });
    lines.collect::<Vec<_>>().join("\n") + "\n"
}

fn without_placeholders(line: &str) -> String {
    let (mut done, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once('<') {
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && !name.ends_with(' ')
                && !name.contains(['<', '"', '\'', '$'])
        };
        let placeholder = after
            .split_once('>')
            .filter(|(name, _)| is_name(name) && !before.ends_with('<'));
        done.extend([
            before,
            if placeholder.is_some() {
                "${placeholder}"
            } else {
                "<"
            },
        ]);
        rest = placeholder.map_or(after, |(_, rest)| rest);
    }
    done + rest
}

/// Whether a line of a paragraph ends in the middle of a sentence. Short lines that begin with a
/// capital are more often a list without bullets.
fn is_wrapped(line: &str, next: &str) -> bool {
    let opens_in_lower_case = next
        .chars()
        .find(|c| c.is_alphanumeric())
        .is_some_and(char::is_lowercase);
    !line.trim_end().ends_with(['.', '!', '?', ':']) && (opens_in_lower_case || line.len() >= 60)
}

/// The lines of a paragraph, with those that are only wrapped taken together.
fn unwrapped_lines(mut paragraph: &str) -> impl Iterator<Item = &str> {
    let mut lines = paragraph.split_inclusive('\n').peekable();
    std::iter::from_fn(move || {
        let mut line = lines.next()?;
        let mut length = line.len();
        while let Some(next) = lines.next_if(|next| is_wrapped(line, next)) {
            (line, length) = (next, length + next.len());
        }
        let (whole, rest) = paragraph.split_at(length);
        paragraph = rest;
        Some(whole)
    })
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

fn sentences(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let lines = unwrapped_lines(span.of(text)).flat_map(|line| line.split_inclusive(". "));
    lines.scan(span.start, |at, sentence| {
        let start = std::mem::replace(at, *at + sentence.len());
        let words = sentence.trim_start_matches(|c: char| c.is_whitespace() || "->|".contains(c));
        let start = start + sentence.len() - words.len();
        Some(Span::new(start, start + words.trim_end().len()))
    })
}

pub(super) fn read(text: &str, path: &str) -> Page {
    let body = front_matter(text).map_or(0, |matter| matter.end);
    let (mut page, mut lead, mut prose_end) = (Page::default(), "", 0);
    // Each open heading: its level, its text, its start, and the approvals that stand right under it.
    let mut headings: Vec<(usize, &str, usize, Vec<Span>)> = vec![(0, path, 0, Vec::new())];
    let close = |headings: &mut Vec<(usize, &str, usize, Vec<Span>)>,
                 page: &mut Page,
                 level: usize,
                 end: usize| {
        while let Some((.., start, asked)) = headings.pop_if(|(own, ..)| *own >= level) {
            page.approvals
                .extend(asked.into_iter().map(|sentence| Approval {
                    sentence,
                    section: Span::new(start, end),
                }));
        }
    };
    let mut events = Parser::new_ext(&text[body..], Options::ENABLE_TABLES)
        .into_offset_iter()
        .peekable();
    while let Some((event, range)) = events.next() {
        let span = Span::new(body + range.start, body + range.end);
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                close(&mut headings, &mut page, level as usize, span.start);
                headings.push((level as usize, span.of(text), span.start, Vec::new()));
                lead = span.of(text);
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let (start, mut code) = (
                    events
                        .peek()
                        .map_or(span.start, |(_, range)| body + range.start),
                    String::new(),
                );
                while let Some((Event::Text(part), _)) =
                    events.next_if(|(event, _)| matches!(event, Event::Text(_)))
                {
                    code += &part;
                }
                let is_shell = SHELL_NAMES.contains(
                    &info
                        .split([' ', ','])
                        .next()
                        .unwrap_or("")
                        .to_lowercase()
                        .as_str(),
                );
                let is_bad = is_warning(std::mem::take(&mut lead))
                    || headings
                        .iter()
                        .any(|(_, title, ..)| names_bad_examples(title));
                page.blocks.extend((is_shell && !is_bad).then(|| Block {
                    code: as_shell(&code),
                    start,
                }));
            }
            Event::Text(_) | Event::Code(_) if span.start >= prose_end => {
                // Inline marks split a sentence into events, so prose is taken by whole lines.
                let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
                let mut last = span.start;
                while let Some((_, range)) = events.next_if(|(event, _)| is_inline(event)) {
                    last = last.max(body + range.start);
                }
                prose_end = text[last..].find('\n').map_or(text.len(), |at| last + at);
                let lines = Span::new(start, prose_end);
                lead = sentences(text, lines)
                    .last()
                    .map_or("", |last| last.of(text));
                let asked =
                    sentences(text, lines).filter(|sentence| asks_for_approval(sentence.of(text)));
                headings
                    .last_mut()
                    .into_iter()
                    .zip([asked])
                    .for_each(|((.., own), asked)| own.extend(asked));
            }
            Event::Start(Tag::CodeBlock(_)) => prose_end = span.end,
            _ => {}
        }
    }
    close(&mut headings, &mut page, 0, text.len());
    page
}
