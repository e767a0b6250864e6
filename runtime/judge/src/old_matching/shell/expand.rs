//! Quotes, escapes and expansions: from the nodes of a word to its text.

use tree_sitter::Node;

use super::{Walker, children, text_of};
use crate::old_matching::word::{UNKNOWN, Word};

/// Each character, with whether quoting has taken its special meaning.
#[derive(Default)]
struct Spelled {
    chars: Vec<(char, bool)>,
    splits: bool,
}

impl Spelled {
    fn literal(&mut self, text: &str) {
        self.chars.extend(text.chars().map(|c| (c, true)));
    }

    /// In quotes, a backslash escapes only the characters of `special`.
    fn escaped(&mut self, text: &str, special: Option<&str>) {
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            match if c == '\\' { chars.next() } else { None } {
                Some('\n') => {}
                Some(next) if special.is_none_or(|special| special.contains(next)) => {
                    self.chars.push((next, true))
                }
                Some(next) => self.chars.extend([(c, true), (next, true)]),
                None => self
                    .chars
                    .push((c, special.is_some() && c != '$' && c != '`')),
            }
        }
    }

    fn bare(&self, wanted: char, from: usize) -> Option<usize> {
        self.chars
            .iter()
            .skip(from)
            .position(|own| *own == (wanted, false))
            .map(|at| at + from)
    }

    fn blur(&mut self, first: usize, last: usize) {
        self.chars.splice(first..=last, [(UNKNOWN, true)]);
        self.splits = true;
    }

    fn finish(mut self, home: Option<&str>) -> Word {
        if self.chars.first() == Some(&('~', false)) {
            let end = self.bare('/', 0).unwrap_or(self.chars.len());
            let folder = home.filter(|_| end == 1).unwrap_or("\0");
            self.chars.splice(..end, folder.chars().map(|c| (c, true)));
        }
        // An expansion that the grammar did not see.
        let expands = |pair: &[(char, bool)]| {
            pair[0] == ('`', false)
                || (pair[0] == ('$', false)
                    && (pair[1].0.is_ascii_alphanumeric() || "_$@*#?!{([-".contains(pair[1].0)))
        };
        if let Some(start) = self.chars.windows(2).position(expands) {
            self.blur(start, self.chars.len() - 1);
        }
        let last =
            |this: &Spelled, wanted| this.chars.iter().rposition(|own| *own == (wanted, false));
        if let (Some(open), Some(close)) = (self.bare('{', 0), last(&self, '}')) {
            let is_range = self
                .chars
                .get(open..close)
                .is_some_and(|inside| inside.windows(2).any(|pair| pair == [('.', false); 2]));
            if is_range || self.bare(',', open).is_some_and(|comma| comma < close) {
                self.blur(open, close);
            }
        }
        // No file is named like a URL, so the shell leaves its `?` alone.
        if !self
            .chars
            .windows(3)
            .any(|three| three.iter().map(|(c, _)| *c).eq("://".chars()))
        {
            if let Some((open, close)) = self
                .bare('[', 0)
                .zip(last(&self, ']'))
                .filter(|(open, close)| open < close)
            {
                self.blur(open, close);
            }
            for own in self
                .chars
                .iter_mut()
                .filter(|own| matches!(own, ('*' | '?', false)))
            {
                (own.0, self.splits) = (UNKNOWN, true);
            }
        }
        Word {
            text: self.chars.into_iter().map(|(c, _)| c).collect(),
            splits: self.splits,
        }
    }
}

/// The text of `$'..'`. A rare escape makes the rest unknown.
fn ansi_c(inside: &str) -> String {
    let (mut text, mut chars) = (String::new(), inside.chars());
    while let Some(c) = chars.next() {
        let decoded = match if c == '\\' { chars.next() } else { None } {
            None => Some(c),
            Some('n') => Some('\n'),
            Some('t') => Some('\t'),
            Some(same @ ('\\' | '\'' | '"')) => Some(same),
            Some('x') => u8::from_str_radix(&chars.by_ref().take(2).collect::<String>(), 16)
                .ok()
                .filter(u8::is_ascii)
                .map(char::from),
            Some(_) => None,
        };
        let Some(decoded) = decoded else {
            return text + "\0";
        };
        text.push(decoded);
    }
    text
}

impl Walker<'_> {
    /// Also walks the commands inside them.
    pub(super) fn words(&mut self, nodes: &[Node<'_>], source: &str) -> Vec<Word> {
        let (mut words, mut open) = (Vec::new(), None::<Spelled>);
        for (position, node) in nodes.iter().enumerate() {
            self.spell(*node, source, open.get_or_insert_default());
            // The grammar takes escaped white space for a gap between words, and the shell does not.
            let next = nodes.get(position + 1).map(Node::start_byte);
            let mut gap = source
                .get(node.end_byte()..next.unwrap_or(source.len()))
                .unwrap_or("");
            let home = self.variable("HOME");
            loop {
                gap = match gap.as_bytes() {
                    [b'\\', b'\n', ..] => &gap[2..],
                    [b'\\', b' ' | b'\t' | b'\r' | 0x0b | 0x0c, ..] => {
                        open.get_or_insert_default().literal(&gap[1..2]);
                        &gap[2..]
                    }
                    [b' ' | b'\t', ..] => {
                        words.extend(open.take().map(|word| word.finish(home.as_deref())));
                        &gap[1..]
                    }
                    _ => break,
                };
            }
            words.extend(
                open.take_if(|_| next.is_none() || !gap.is_empty())
                    .map(|word| word.finish(home.as_deref())),
            );
        }
        words
    }

    fn variable(&self, name: &str) -> Option<String> {
        match name {
            _ if self.script.assigned.iter().any(|assigned| assigned == name) => None,
            "PWD" => Some(self.place.cwd.as_ref()?.to_str()?.to_owned()),
            _ => self.around.variables.get(name).cloned(),
        }
    }

    fn spell(&mut self, node: Node<'_>, source: &str, out: &mut Spelled) {
        let text = text_of(node, source);
        let inside = |opening: usize| {
            text.get(opening..text.len().saturating_sub(1))
                .unwrap_or("")
        };
        match node.kind() {
            "command_name" | "concatenation" => self.deeper(|this| {
                children(node)
                    .into_iter()
                    .for_each(|part| this.spell(part, source, out))
            }),
            "translated_string" => node
                .named_child(0)
                .into_iter()
                .for_each(|string| self.spell(string, source, out)),
            "raw_string" => out.literal(inside(1)),
            "ansi_c_string" => out.literal(&ansi_c(inside(2))),
            "string" => self.quoted(
                node,
                node.start_byte() + 1..node.end_byte().saturating_sub(1),
                "$`\"\\",
                source,
                out,
            ),
            "$" if source
                .get(node.end_byte()..)
                .is_some_and(|rest| rest.starts_with('"')) => {}
            _ if node.named_child_count() == 0 => out.escaped(text, None),
            _ => self.expansion(node, source, false, out),
        }
    }

    fn quoted(
        &mut self,
        node: Node<'_>,
        inside: std::ops::Range<usize>,
        special: &str,
        source: &str,
        out: &mut Spelled,
    ) {
        let mut done = inside.start;
        for part in children(node)
            .into_iter()
            .filter(|part| part.is_named() && !part.kind().ends_with("_content"))
        {
            let start = part.end_byte() - text_of(part, source).trim_start().len();
            out.escaped(source.get(done..start).unwrap_or(""), Some(special));
            self.expansion(part, source, true, out);
            done = part.end_byte();
        }
        out.escaped(source.get(done..inside.end).unwrap_or(""), Some(special));
    }

    fn expansion(&mut self, node: Node<'_>, source: &str, in_quotes: bool, out: &mut Spelled) {
        let text = text_of(node, source).trim_start();
        let name = text.strip_prefix('$').map(|name| {
            name.strip_prefix('{')
                .and_then(|name| name.strip_suffix('}'))
                .unwrap_or(name)
        });
        let name = name.map(|name| if name == "(pwd)" { "PWD" } else { name });
        match name
            .and_then(|name| self.variable(name))
            .filter(|value| in_quotes || !value.contains(char::is_whitespace))
        {
            Some(value) => out.literal(&value),
            None => {
                self.statement(node, source, &[]);
                out.literal("\0");
                out.splits |= !in_quotes || text.contains('@') && !text.starts_with("$(");
            }
        }
    }

    pub(super) fn here_document(&mut self, parts: &[Node<'_>], source: &str) -> Word {
        let part = |kind: &str| parts.iter().find(|part| part.kind() == kind);
        let Some(body) = part("heredoc_body") else {
            return Word::default();
        };
        let text = text_of(*body, source);
        if part("heredoc_start")
            .is_some_and(|start| text_of(*start, source).contains(['\'', '"', '\\']))
        {
            return Word::new(text);
        }
        // The grammar misses some substitutions in a here-document, so it is read again as one string.
        if text.contains('`') || text.contains("$(") {
            let as_string = text.replace("\\\"", "").replace('"', "");
            self.apart(None, |this| {
                this.place
                    .fixed_line
                    .get_or_insert(body.start_position().row);
                this.deeper(|this| this.code(&format!("_=\"{as_string}\"")));
            });
            return Word::new(UNKNOWN);
        }
        let mut spelled = Spelled::default();
        self.quoted(*body, body.byte_range(), "$`\\", source, &mut spelled);
        Word::new(spelled.finish(None).text)
    }
}
