//! Reads PowerShell well enough to ask about it.
//!
//! A line of plain words means the same in Bash. Any other is rewritten as a line of Bash that names the
//! same programs, paths and hosts. That is a guess, so all that it does only may happen.

mod words;

pub use self::words::SINGLE_QUOTES;
use self::words::{Spelled, Token, tokens};
use crate::programs::program_name;

/// The commands that a program of the tables stands for, in lower case and with their aliases. Any other
/// is an unknown program, which may read, change or fetch each of its words.
const COUNTERPARTS: [(&str, &str); 7] = [
    ("cat", "get-content gc type"),
    ("cd", "set-location sl chdir push-location"),
    ("curl", "invoke-webrequest iwr invoke-restmethod irm"),
    (r#"eval "$(cat)""#, "invoke-expression iex"),
    ("ls", "get-childitem gci dir test-path"),
    ("mv", "move-item mi move rename-item rni ren"),
    ("rm -r", "remove-item ri rm del erase rd rmdir"),
];
/// The parameters of a request that `curl` has too. Those of other commands are left out.
const REQUEST_PARAMETERS: [(&str, &str); 5] = [
    ("-body", "--data"),
    ("-headers", "--header"),
    ("-infile", "--upload-file"),
    ("-method", "--request"),
    ("-outfile", "--output"),
];
/// The program for a statement that is only a value. No table knows it, so its words are guessed at.
const EXPRESSION: &str = "expression";
/// Words of Bash that PowerShell does not have, or has with another meaning.
const BASH_WORDS: &str = "alias break builtin case command continue do eval exec exit for function if read \
    return select set source trap until while";

/// Whether a tool or a program of this name is PowerShell.
pub fn is_powershell(name: &str) -> bool {
    matches!(program_name(name).as_str(), "powershell" | "pwsh")
}

fn counterpart(command: &str) -> Option<&'static str> {
    let is_named = |names: &str| {
        names
            .split(' ')
            .any(|name| name.eq_ignore_ascii_case(command))
    };
    let (program, _) = COUNTERPARTS.iter().find(|(_, names)| is_named(names))?;
    Some(program)
}

/// Whether both shells run the same programs with the same words for this line.
pub fn reads_as_bash(line: &str) -> bool {
    let mut commands = line.split(';').flat_map(|part| part.split(" && "));
    commands.all(|command| {
        let first = command
            .split(' ')
            .find(|word| !word.is_empty())
            .unwrap_or_default();
        let differs =
            counterpart(first).is_some() || BASH_WORDS.split_whitespace().any(|word| word == first);
        !differs && !first.contains(['=', '\'', '"']) && has_plain_words(command)
    })
}

/// Whether each word is bare or wholly in quotes, with no character that either shell acts on.
fn has_plain_words(command: &str) -> bool {
    let is_plain = |text: &str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || " -_./:=+".contains(c))
    };
    let mut rest = command.trim_start_matches(' ');
    while let Some(first) = rest.chars().next() {
        let split = match first {
            '\'' | '"' => rest[1..]
                .split_once(first)
                .filter(|(_, after)| after.is_empty() || after.starts_with(' ')),
            _ => Some(rest.split_once(' ').unwrap_or((rest, ""))),
        };
        let Some((word, after)) = split else {
            return false;
        };
        // PowerShell splits `-a.b` and `-a:b` in two, and may drop an empty word.
        let is_split = first == '-' && !word.starts_with("--") && word.contains(['.', ':']);
        if word.is_empty() || is_split || !is_plain(word) {
            return false;
        }
        rest = after.trim_start_matches(' ');
    }
    true
}

/// Where in its statement a word stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Start,
    AfterCall,
    /// Among the words of a command, which has this counterpart.
    Inside(Option<&'static str>),
}

/// Why a `"$(` is open.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Opened {
    /// It has the position to go back to.
    Parenthesis(Position),
    Assignment,
}

struct Writer {
    bash: String,
    position: Position,
    opened: Vec<Opened>,
}

/// A line of Bash that names the same programs, paths and hosts as the code.
pub fn as_bash(code: &str) -> String {
    let mut writer = Writer {
        bash: String::new(),
        position: Position::Start,
        opened: Vec::new(),
    };
    for token in tokens(code) {
        writer.take(token);
    }
    writer.bash + &")\"".repeat(writer.opened.len())
}

impl Writer {
    fn take(&mut self, token: Token) {
        match token {
            Token::Word(word) => self.word(&word),
            Token::Open => {
                self.begin_value();
                self.open(" ", Opened::Parenthesis(self.position));
            }
            Token::Close => {
                self.close_assignments();
                if let Some(Opened::Parenthesis(position)) = self.opened.pop() {
                    self.bash += ")\"";
                    self.position = position;
                }
            }
            Token::Redirect => self.bash += " >",
            Token::Pipe => self.separate(" |", Position::Start),
            Token::Call => self.separate("\n", Position::AfterCall),
            Token::End => {
                self.close_assignments();
                self.separate("\n", Position::Start);
            }
        }
    }

    fn word(&mut self, word: &Spelled) {
        if word.is_assigned {
            self.separate("\n", Position::Start);
            return self.open(&format!(" {}=", word.bash), Opened::Assignment);
        }
        let bash = match (self.position, word.bare.as_deref()) {
            (Position::Start | Position::AfterCall, Some(command)) => {
                let program = counterpart(command);
                self.position = Position::Inside(program);
                // The quotes keep Bash from taking `if` or `a=b` for its own.
                program.map_or(format!("''{}", word.bash), str::to_owned)
            }
            (Position::Inside(Some(program)), Some(parameter)) if parameter.starts_with('-') => {
                let is_it = |(name, _): &&(&str, &str)| {
                    program == "curl" && name.eq_ignore_ascii_case(parameter)
                };
                let option = REQUEST_PARAMETERS.iter().find(is_it);
                option.map_or("", |(_, option)| option).to_owned()
            }
            _ => {
                self.begin_value();
                word.bash.clone()
            }
        };
        self.bash += " ";
        self.bash += &bash;
    }

    /// A value at the start of a statement runs nothing, unless a `&` has come before it.
    fn begin_value(&mut self) {
        if self.position == Position::Start {
            self.bash += " ";
            self.bash += EXPRESSION;
        }
        if !matches!(self.position, Position::Inside(_)) {
            self.position = Position::Inside(None);
        }
    }

    fn open(&mut self, before: &str, why: Opened) {
        self.bash += before;
        self.bash += "\"$( ";
        self.opened.push(why);
        self.position = Position::Start;
    }

    fn close_assignments(&mut self) {
        while self
            .opened
            .pop_if(|why| *why == Opened::Assignment)
            .is_some()
        {
            self.bash += ")\"";
            self.position = Position::Inside(None);
        }
    }

    fn separate(&mut self, separator: &str, next: Position) {
        if matches!(self.position, Position::Inside(_)) {
            self.bash += separator;
        }
        self.position = next;
    }
}
