//! What a command does, going by its subcommands and its flags.

use skillguard_format::binding::escaped;
use skillguard_judge::matching::verbs::is_product;
use skillguard_observe::Word;

use super::flags::{deciding_flag, flag_names, switch_before, with_attached_value};
use super::operands::{ANY_WORD, Operand, is_listed_verb, split};
use super::programs::ProgramKind;
use super::verbs::{Decision, conduct_of_remark, conduct_without_verb, decide, is_verb};
use super::vocabulary::is_listed;
use super::{Change, Conduct};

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
