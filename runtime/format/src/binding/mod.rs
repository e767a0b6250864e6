//! How an action looks to a host: a script, a command line, an HTTP call or a tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spelling::{is_identifier, quoted};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Binding {
    Script {
        /// From the skill's folder, with `/` between names.
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        template: Option<String>,
    },
    Command {
        template: String,
    },
    Http {
        method: String,
        url: String,
    },
    /// `server/tool`.
    Tool {
        name: String,
    },
}

impl std::fmt::Display for Binding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Binding::Script {
                path,
                template: None,
            } => write!(f, "script {}", quoted(path)),
            Binding::Script {
                path,
                template: Some(template),
            } => {
                write!(f, "script {} {}", quoted(path), quoted(template))
            }
            Binding::Command { template } => write!(f, "command {}", quoted(template)),
            Binding::Http { method, url } => write!(f, "http {method} {}", quoted(url)),
            Binding::Tool { name } => write!(f, "tool {}", quoted(name)),
        }
    }
}

/// What a host does with a call of a bound program that matches no template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramRule {
    pub program: String,
    #[serde(rename = "else")]
    pub otherwise: Unmatched,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Unmatched {
    Pass,
    Confirm,
    Deny,
}

/// The calls that a binding matches, in one form for all four kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    /// What is called. Templates with different targets never match the same call.
    pub target: String,
    pub words: Vec<Word>,
    pub flags: Vec<Flag>,
    /// Further words and flags are let through.
    pub open: bool,
}

/// Literal text and `{argument}` places, with no space between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub pieces: Vec<Piece>,
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(String),
    Argument(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// Its spellings, such as `-y` and `--yes`.
    pub names: Vec<String>,
    pub value: Option<Word>,
    pub optional: bool,
}

impl Binding {
    pub fn template(&self) -> Result<Template, String> {
        match self {
            Binding::Script { path, template } => Template::parse(
                format!("script {path}"),
                template.as_deref().unwrap_or("..."),
            ),
            Binding::Command { template } => {
                let (program, rest) = template
                    .trim()
                    .split_once(char::is_whitespace)
                    .unwrap_or((template.trim(), ""));
                if program.is_empty()
                    || program.starts_with(['-', '['])
                    || program.contains('{')
                    || program == "..."
                {
                    return Err("a command starts with the name of its program".to_owned());
                }
                Template::parse(
                    format!("command {}", program.rsplit('/').next().unwrap_or(program)),
                    rest,
                )
            }
            Binding::Http { method, url } => Template::parse_url(method, url),
            Binding::Tool { name } if name.is_empty() || name.contains(['{', '}', ' ']) => {
                Err("a tool is named as `server/tool`, and its whole input fills `args`".to_owned())
            }
            Binding::Tool { name } => Ok(Template {
                target: format!("tool {name}"),
                ..Template::default()
            }),
        }
    }
}

impl Template {
    fn parse(target: String, text: &str) -> Result<Template, String> {
        let mut template = Template {
            target,
            ..Template::default()
        };
        let (mut optional, mut flag_wants_value) = (false, false);
        for token in text.split_whitespace() {
            if template.open {
                return Err("`...` must come last".to_owned());
            }
            let opens = token.starts_with('[');
            if opens && optional {
                return Err("optional parts do not nest; close the first `[`".to_owned());
            }
            optional |= opens;
            let closes = optional && token.ends_with(']');
            let token = token
                .get(usize::from(opens)..token.len() - usize::from(closes))
                .unwrap_or("");
            let takes_value = std::mem::take(&mut flag_wants_value) && !opens;
            if token == "..." {
                template.open = true;
            } else if token.starts_with('-') && token != "-" && token != "--" {
                let (names, value) = token
                    .split_once('=')
                    .map_or((token, None), |(names, value)| (names, Some(value)));
                let value = value.map(|value| Word::parse(value, false)).transpose()?;
                flag_wants_value = value.is_none() && !closes;
                template.add_flag(Flag {
                    names: names.split('|').map(str::to_owned).collect(),
                    value,
                    optional,
                })?;
            } else if let Some(flag) = template.flags.last_mut().filter(|_| takes_value) {
                flag.value = Some(Word::parse(token, false)?);
            } else if !token.is_empty() {
                template.words.push(Word::parse(token, optional)?);
            }
            optional &= !closes;
        }
        if optional {
            Err("a `[` is never closed".to_owned())
        } else {
            Ok(template)
        }
    }

    fn add_flag(&mut self, flag: Flag) -> Result<(), String> {
        if let Some(bad) = flag
            .names
            .iter()
            .find(|name| !name.starts_with('-') || name.contains(['{', '}', '[', ']']))
        {
            return Err(format!(
                "`{bad}` is not a flag; write one as `-y|--yes` or `--to {{to}}`"
            ));
        }
        if self.flag_like(&flag).is_some() {
            return Err(format!(
                "the flag `{}` is given twice",
                flag.names.join("|")
            ));
        }
        self.flags.push(flag);
        Ok(())
    }

    fn parse_url(method: &str, url: &str) -> Result<Template, String> {
        let rest = url
            .strip_prefix("https://")
            .or_else(|| url.strip_prefix("http://"));
        let rest = rest.filter(|rest| !rest.is_empty() && !rest.starts_with('/'));
        let rest = rest.ok_or("the URL needs `http://` or `https://` and a host")?;
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let parts = location.split('/').filter(|part| !part.is_empty());
        let words = parts
            .map(|part| Word::parse(part, false))
            .collect::<Result<_, _>>()?;
        let mut template = Template {
            target: format!("http {method}"),
            words,
            ..Template::default()
        };
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = Some(Word::parse(value, false)?);
            template.flags.push(Flag {
                names: vec![name.to_owned()],
                value,
                optional: false,
            });
        }
        Ok(template)
    }

    /// The arguments that the template fills, with whether a call may leave each out.
    pub fn arguments(&self) -> Vec<(&str, bool)> {
        let values = self
            .flags
            .iter()
            .filter_map(|flag| Some((flag.value.as_ref()?, flag.optional)));
        let mut arguments = Vec::new();
        for (word, optional) in self
            .words
            .iter()
            .map(|word| (word, word.optional))
            .chain(values)
        {
            arguments.extend(word.pieces.iter().filter_map(|piece| match piece {
                Piece::Argument(name) => Some((name.as_str(), optional)),
                Piece::Literal(_) => None,
            }));
        }
        arguments
    }

    /// The template with more of these wins a call that two match.
    pub fn literal_words(&self) -> usize {
        let words = self
            .words
            .iter()
            .filter(|word| !word.optional && word.literal().is_some());
        let flags = self.flags.iter().filter(|flag| !flag.optional);
        words.count()
            + flags
                .map(|flag| 1 + flag.value.iter().filter_map(Word::literal).count())
                .sum::<usize>()
    }

    /// Whether some call could match both, with neither winning.
    pub fn ties_with(&self, other: &Template) -> bool {
        self.target == other.target
            && self.literal_words() == other.literal_words()
            && self.required_flags_fit(other)
            && other.required_flags_fit(self)
            && self.words_overlap(other)
    }

    fn flag_like(&self, flag: &Flag) -> Option<&Flag> {
        self.flags
            .iter()
            .find(|own| own.names.iter().any(|name| flag.names.contains(name)))
    }

    fn required_flags_fit(&self, other: &Template) -> bool {
        self.flags
            .iter()
            .filter(|flag| !flag.optional)
            .all(|flag| match other.flag_like(flag) {
                Some(twin) => flag
                    .value
                    .iter()
                    .zip(&twin.value)
                    .all(|(own, theirs)| own.overlaps(theirs)),
                // A query may always carry more parameters.
                None => other.open || other.target.starts_with("http "),
            })
    }

    fn words_overlap(&self, other: &Template) -> bool {
        // `reached[j]`: the words of `self` so far and the first `j` of `other` can match one call.
        let mut reached = vec![false; other.words.len() + 1];
        for taken in 0..=self.words.len() {
            let own = taken.checked_sub(1).and_then(|last| self.words.get(last));
            let before = reached.clone();
            for j in 0..=other.words.len() {
                let theirs = j.checked_sub(1).and_then(|last| other.words.get(last));
                let past_own_end = self.open && taken == self.words.len();
                let past_their_end = other.open && j == other.words.len();
                reached[j] = (taken == 0 && j == 0)
                    || own.is_some_and(|own| before[j] && (own.optional || past_their_end))
                    || theirs
                        .is_some_and(|theirs| reached[j - 1] && (theirs.optional || past_own_end))
                    || own
                        .zip(theirs)
                        .is_some_and(|(own, theirs)| before[j - 1] && own.overlaps(theirs));
            }
        }
        reached.last() == Some(&true)
    }
}

impl Word {
    fn parse(mut text: &str, optional: bool) -> Result<Word, String> {
        let mut pieces = Vec::new();
        while !text.is_empty() {
            let (literal, rest) = text.split_at(text.find(['{', '}']).unwrap_or(text.len()));
            if !literal.is_empty() {
                pieces.push(Piece::Literal(literal.to_owned()));
            }
            if rest.is_empty() {
                break;
            }
            let place = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let Some((name, after)) =
                place.filter(|(name, _)| is_identifier(&name.replace('-', "_")))
            else {
                return Err(format!(
                    "`{text}` has a stray brace; an argument is written `{{name}}`"
                ));
            };
            pieces.push(Piece::Argument(name.to_owned()));
            text = after;
        }
        Ok(Word { pieces, optional })
    }

    fn literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// Whether one word of a call could match both, going by the literal text at their ends.
    fn overlaps(&self, other: &Word) -> bool {
        fn text(piece: Option<&Piece>) -> &str {
            if let Some(Piece::Literal(text)) = piece {
                text
            } else {
                ""
            }
        }
        if let Some((own, theirs)) = self.literal().zip(other.literal()) {
            return own == theirs;
        }
        let (heads, tails) = (
            [self, other].map(|w| text(w.pieces.first())),
            [self, other].map(|w| text(w.pieces.last())),
        );
        (heads[0].starts_with(heads[1]) || heads[1].starts_with(heads[0]))
            && (tails[0].ends_with(tails[1]) || tails[1].ends_with(tails[0]))
    }
}
