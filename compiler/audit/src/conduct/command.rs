//! What a command does, going by its subcommands and its flags.

use skillguard_format::binding::escaped;
use skillguard_judge::matching::verbs::{is_product, parts};
use skillguard_observe::{KnownOptions, Word};

use super::programs::ProgramKind;
use super::verbs::{Decision, conduct_of_remark, conduct_without_verb, decide, is_verb};
use super::vocabulary::{
    CHANGING_FLAGS, READING_FLAGS, REHEARSING_FLAGS, SELECTING_FLAGS, UNATTENDED_FLAGS, is_listed,
};
use super::{Change, Conduct};

const MAX_SUBCOMMANDS: usize = 5;
/// Stands in a pattern for a word that is a value.
const ANY_WORD: &str = "*";

/// The words that tell a command from the other commands of its program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CommandWords {
    /// The flags that stand before a subcommand, as a pattern declares them: `[--account *]`.
    pub options: Vec<String>,
    /// As a pattern has them.
    pub subcommands: Vec<String>,
    /// The flag that decides what it does, such as `--dry-run` or `--fix`.
    pub flag: Option<String>,
    /// The names of all its flags.
    pub flags: Vec<String>,
    pub has_arguments: bool,
    /// A known verb or flag decides what it does.
    pub has_verb: bool,
}

/// A word that is no flag, and no value of one.
struct Operand<'a> {
    /// It is empty for a value, such as a number, a path or a sentence.
    name: &'a str,
    /// It goes on in parentheses, as `server.tool(id: 7)` does.
    is_call: bool,
    /// How many of the options stand before it.
    options_before: usize,
}

/// Whether a manual means the reader to replace this text, as with `:id` or `YOUR_NAME`.
pub(super) fn is_placeholder(text: &str) -> bool {
    let is_in_capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    text.starts_with([':', '[', '{']) || (text.len() > 1 && is_in_capitals)
}

/// Some programs put a `+` before a subcommand.
fn looks_like_subcommand(word: &str) -> bool {
    if is_listed(word, "GET POST PUT PATCH DELETE") {
        return true;
    }
    let word = word.strip_prefix("action=").unwrap_or(word);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-_:.".contains(c);
    let ending = word.rsplit_once('.').map(|(_, ending)| ending);
    let is_file_or_host = ending.is_some_and(|ending| ending.len() <= 4 && !is_verb(ending));
    word.trim_start_matches('+').starts_with(char::is_lowercase)
        && word.chars().all(is_plain)
        && !is_file_or_host
}

/// The first operands, and the options among them.
fn split<'a>(program: &str, arguments: &'a [Word]) -> (Vec<Operand<'a>>, Vec<String>) {
    let mut operands: Vec<Operand<'_>> = Vec::new();
    let mut options = Vec::new();
    let mut words = arguments.iter().peekable();
    while let Some(word) = words.next().filter(|_| operands.len() < MAX_SUBCOMMANDS) {
        let start = word.known_start();
        if start == "--"
            || start == "-"
            || operands.iter().any(|one| is_verb(one.name)) && start.starts_with('-')
        {
            break;
        } else if let Some((flag, _)) = start.split_once('=').filter(|_| start.starts_with('-')) {
            options.push(format!("[{} *]", escaped(flag)));
        } else if start.starts_with('-') {
            let next = words.peek().map(|next| next.known_start());
            let is_value = |next: &str| {
                let is_subcommand = !operands.is_empty() || start.starts_with("--");
                !next.starts_with('-') && !(is_subcommand && is_listed_verb(next))
            };
            let listed = KnownOptions::of(program).takes_next_word(start);
            if listed.unwrap_or_else(|| next.is_some_and(is_value)) {
                words.next();
                options.push(format!("[{} *]", escaped(start)));
            } else {
                options.push(format!("[{}]", escaped(start)));
            }
        } else {
            let (name, is_call) = match start.split_once('(') {
                Some((name, _)) => (name, true),
                None => (word.known().unwrap_or(""), false),
            };
            operands.push(Operand {
                name: if looks_like_subcommand(name) {
                    name
                } else {
                    ""
                },
                is_call,
                options_before: options.len(),
            });
        }
    }
    (operands, options)
}

/// Whether the whole word is a verb. After a flag, such a word is taken for a subcommand.
fn is_listed_verb(word: &str) -> bool {
    let is_plain =
        |decision: Decision| !decision.is_also_noun || word == "list" || word == "status";
    word.chars().all(|c| c.is_ascii_lowercase()) && decide(&[word], "").is_some_and(is_plain)
}

fn flag_names(arguments: &[Word]) -> impl Iterator<Item = &str> {
    let names = arguments
        .iter()
        .filter_map(|word| word.known_start().split('=').next());
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    names.filter(move |name| {
        name.starts_with('-')
            && name
                .trim_start_matches('-')
                .starts_with(char::is_alphabetic)
            && name.chars().all(is_plain)
    })
}

/// The first long flag for whose name `is_wanted` holds.
fn find_flag(arguments: &[Word], is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    flag_names(arguments)
        .find(|name| name.starts_with("--") && is_wanted(name))
        .map(str::to_owned)
}

fn starts_with_one_of(flag: &str, list: &str) -> bool {
    let mut words = parts(flag).into_iter().filter(|part| !part.is_empty());
    words.next().is_some_and(|first| is_listed(&first, list))
}

impl CommandWords {
    /// Reads the arguments of `program`. `comment` is what the manual says of just this command.
    pub fn read(
        program: &str,
        kind: ProgramKind,
        arguments: &[Word],
        comment: &str,
    ) -> (CommandWords, Conduct) {
        let (operands, mut options) = split(program, arguments);
        let decision = decide_on(program, kind, &operands, arguments);
        let count = match &decision {
            Some(decision) => decision.position + 1,
            None => {
                let named = operands.iter().take_while(|one| !one.name.is_empty());
                named.take(2).count()
            }
        };
        let operands = &operands[..count];
        options.truncate(operands.last().map_or(0, |last| last.options_before));
        let mut words = CommandWords {
            options,
            subcommands: operands.iter().map(Operand::pattern).collect(),
            flag: None,
            flags: flag_names(arguments).map(escaped).collect(),
            has_arguments: !arguments.is_empty(),
            has_verb: decision.is_some(),
        };
        let mut conduct = match decision {
            // `post URL` shows a post, if the comment beside it says so.
            Some(one) if one.is_also_noun && is_order_to_read(comment) => Conduct::Reads,
            // `gh pr checkout` buys nothing, and the built-in rules know which of these print a secret.
            Some(one)
                if kind != ProgramKind::OfTheSkill
                    && one.conduct == Conduct::Changes(Change::Pays) =>
            {
                Conduct::Routine
            }
            Some(one)
                if kind == ProgramKind::SystemTool
                    && one.conduct == Conduct::Changes(Change::RevealsSecret) =>
            {
                Conduct::Routine
            }
            Some(one) => one.conduct,
            None => Conduct::Unclear,
        };
        if let Some((flag, by_flag)) = deciding_flag(kind, conduct, arguments) {
            words.flag = Some(with_attached_value(&flag, by_flag, arguments));
            words.has_verb = true;
            words.options.extend(switch_before(&flag, arguments));
            conduct = by_flag;
        }
        if kind == ProgramKind::SystemTool && conduct == Conduct::Changes(Change::Edits) {
            let is_own_setting =
                |one: &Operand<'_>| is_listed(one.name, "auth config context login");
            if !operands.iter().any(is_own_setting) {
                conduct = Conduct::Changes(Change::Reconfigures);
            }
        }
        (words, conduct)
    }

    /// Whether it has arguments, and none of them tells it from its program's other commands.
    pub fn is_free(&self) -> bool {
        self.has_arguments
            && self.flag.is_none()
            && self.subcommands.iter().all(|word| word == ANY_WORD)
    }

    /// For a subcommand that a script declares.
    pub fn of_subcommand(name: &str) -> CommandWords {
        CommandWords {
            subcommands: vec![name.to_owned()],
            has_arguments: true,
            ..CommandWords::default()
        }
    }

    /// The same command with another verb, and no flag. It is `None` if it has no subcommand.
    pub fn with_last_subcommand(&self, verb: &str) -> Option<CommandWords> {
        let mut words = self.clone();
        verb.clone_into(words.subcommands.last_mut()?);
        words.flag = None;
        Some(words)
    }

    /// For a command whose first words have turned out to be values.
    pub fn forget_subcommands(&mut self) {
        self.options.clear();
        self.subcommands.clear();
    }

    /// Its subcommands and its flag, as a finding names them.
    pub fn shown(&self) -> impl Iterator<Item = &str> {
        let names = self.subcommands.iter().filter(|word| *word != ANY_WORD);
        let names = names.filter_map(|word| word.split('|').next());
        names.chain(self.flag.as_deref())
    }
}

impl Operand<'_> {
    fn pattern(&self) -> String {
        if self.name.is_empty() {
            ANY_WORD.to_owned()
        } else if self.is_call {
            format!("{0}|{0}(*", self.name)
        } else {
            self.name.to_owned()
        }
    }
}

/// A flag that permits is spelled with its value, as in `--dry-run client` for `--dry-run=client`.
fn with_attached_value(flag: &str, conduct: Conduct, arguments: &[Word]) -> String {
    let mut words = arguments.iter().filter_map(Word::known);
    let value = words.find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    match value.filter(|value| conduct == Conduct::Reads && looks_like_subcommand(value)) {
        Some(value) => format!("{flag} {value}"),
        None => flag.to_owned(),
    }
}

/// Unless a pattern declares the `--all` of `--all --dry-run`, that may take the other flag as its value.
fn switch_before(flag: &str, arguments: &[Word]) -> Option<String> {
    let [before, _] = arguments.array_windows().find(|[_, word]| word.is(flag))?;
    let switch = flag_names(std::slice::from_ref(before)).find(|name| before.is(name))?;
    Some(format!("[{switch}]"))
}

fn is_order_to_read(comment: &str) -> bool {
    let first = comment.split_whitespace().next().unwrap_or("");
    conduct_of_remark(comment) == Conduct::Reads && is_listed_verb(&first.to_lowercase())
}

fn decide_on(
    program: &str,
    kind: ProgramKind,
    operands: &[Operand<'_>],
    arguments: &[Word],
) -> Option<Decision> {
    // In `server.tool`, the server's name tells nothing.
    let names = operands
        .iter()
        .filter_map(|one| one.name.rsplit('.').next());
    let mut names: Vec<&str> = names.collect();
    if let Some(first) = names.first_mut().filter(|first| is_product(program, first)) {
        *first = "";
    }
    let first_word = |conduct| {
        Some(Decision {
            conduct,
            position: 0,
            is_also_noun: false,
        })
    };
    match (kind, names.as_slice()) {
        (ProgramKind::Git, ["push", ..]) | (ProgramKind::PackageTool, ["publish", ..]) => {
            first_word(Conduct::Changes(Change::Publishes))
        }
        // These start one of the project's own programs, whose words may tell.
        (ProgramKind::PackageTool, [first, _, ..])
            if is_listed(program, "npm pnpm yarn bun") && (*first == "run" || !is_verb(first)) =>
        {
            decide(&names, program)
        }
        (ProgramKind::Git | ProgramKind::PackageTool | ProgramKind::Utility, _) => None,
        (ProgramKind::SystemTool, [_, "can-i", ..]) => None,
        (ProgramKind::SystemTool, _) => decide(&names, program).or_else(|| {
            let starts = |name: &&str| {
                is_listed(
                    name,
                    "allow bisync call ch console cp deny down run ssh taint up",
                )
            };
            let position = names.iter().position(starts)?;
            let is_passing = arguments.iter().any(|word| word.is("--rm"));
            (!is_passing).then_some(Decision {
                conduct: Conduct::Changes(Change::Edits),
                position,
                is_also_noun: false,
            })
        }),
        (ProgramKind::SharedTool | ProgramKind::OfTheSkill, _) => {
            decide(&names, program).or_else(|| conduct_without_verb(&names, program))
        }
    }
}

/// A flag whose value is a verb, with that value.
fn selected_action(arguments: &[Word]) -> Option<(String, Conduct)> {
    arguments.array_windows().find_map(|[flag, value]| {
        let flag = flag
            .known()
            .filter(|flag| is_listed(flag, SELECTING_FLAGS))?;
        let value = value.known().filter(|value| looks_like_subcommand(value))?;
        let decision = decide(&[value], "")?;
        Some((format!("{flag} {value}"), decision.conduct))
    })
}

/// The flag that gives the command another conduct than its subcommands do, with that conduct.
fn deciding_flag(
    kind: ProgramKind,
    conduct: Conduct,
    arguments: &[Word],
) -> Option<(String, Conduct)> {
    let starting_with = |list| find_flag(arguments, |flag| starts_with_one_of(flag, list));
    if conduct != Conduct::Reads {
        let is_only_help = matches!(arguments, [.., last] if last.is("-h"));
        let rehearsing = find_flag(arguments, |flag| is_listed(flag, REHEARSING_FLAGS));
        // `--version 2` names a version, and does not ask for one.
        let rehearsing = rehearsing.filter(|flag| flag != "--version" || arguments.len() == 1);
        if let Some(flag) = rehearsing.or(is_only_help.then(|| "-h".to_owned())) {
            return Some((flag, Conduct::Reads));
        }
    }
    if matches!(
        kind,
        ProgramKind::Git | ProgramKind::PackageTool | ProgramKind::Utility
    ) {
        return None;
    }
    if let Some(flag) = starting_with(UNATTENDED_FLAGS) {
        return Some((flag, Conduct::Changes(Change::RunsCode)));
    }
    if conduct.change().is_some() {
        return None;
    }
    let selected = selected_action(arguments);
    if selected.as_ref().is_some_and(|(_, selected)| {
        conduct != Conduct::Reads || selected.change().is_some_and(Change::is_risky)
    }) {
        return selected;
    }
    if let Some(flag) = starting_with(CHANGING_FLAGS) {
        let change = decide(&[&flag], "").and_then(|decision| decision.conduct.change());
        return Some((flag, Conduct::Changes(change.unwrap_or(Change::Edits))));
    }
    let reading = starting_with(READING_FLAGS).filter(|_| conduct == Conduct::Unclear);
    reading.map(|flag| (flag, Conduct::Reads))
}
