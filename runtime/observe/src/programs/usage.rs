//! The form of an entry in the tables of programs. `programs/README.md` explains it with examples.

use std::collections::BTreeMap;

use serde::Deserialize;

/// How a program, one of its verbs, or one of its modes reads its arguments.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Usage {
    /// The names of the program or verb, or the options that select the mode.
    pub names: Names,
    /// The options, by what the program does with their value.
    pub options: BTreeMap<Role, Names>,
    /// What it does with each word that is no option. The last role holds for all further words.
    pub operands: Vec<Role>,
    pub traits: Vec<Trait>,
    /// Text in its command that it replaces with an item of its input.
    pub placeholders: Names,
    /// Its code can start a program only if the code holds one of these.
    pub starts_programs_with: Names,
    /// What it contacts if its words name no host, such as `git-remote`.
    pub host: Option<String>,
    #[serde(rename = "verb")]
    pub verbs: Vec<Usage>,
    #[serde(rename = "mode")]
    pub modes: Vec<Usage>,
}

impl Usage {
    pub fn role_of(&self, option: &str) -> Option<Role> {
        let mut roles = self.options.iter();
        let (role, _) = roles.find(|(_, names)| names.has(option))?;
        Some(*role)
    }

    pub fn verb(&self, name: &str) -> Option<&Usage> {
        self.verbs.iter().find(|verb| verb.names.has(name))
    }
}

/// Names with spaces between them.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Names(String);

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    pub fn has(&self, name: &str) -> bool {
        self.iter().any(|listed| listed == name)
    }
}

/// What a program does with a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// An option that takes no value.
    Switch,
    /// An option whose value, if it has one, is attached to it, as in `sed -i.bak`.
    Attached,
    /// Text that it neither runs nor opens.
    Data,
    /// A name of which it prints the path, as `which` does.
    PrintedName,
    /// This word and all later ones may be anything: a command, shell code, or a file that it changes.
    Unknown,

    /// A file that it reads.
    Read,
    /// Text that it does not run, but that may name a file that it reads.
    MayRead,
    /// A key or settings that it loads for its own use, and neither shows nor copies.
    OwnSettings,
    /// A file that it changes.
    Write,
    /// Text that it does not run, but that may name a file that it changes.
    MayWrite,
    /// A file that it deletes, or moves away.
    Delete,
    /// Where it copies, moves or links its other operands to.
    Destination,
    /// A folder in which it makes files whose names are not given.
    OutputFolder,
    /// The folder in which it works.
    Folder,
    /// The folder in which it looks for the files that it reads.
    SourceFolder,
    /// A glob for the names that it reads in a folder.
    Included,
    /// A glob for the names that it passes over in a folder.
    LeftOut,

    /// A machine that it contacts, as a name or a URL.
    Host,
    /// A repository's URL, or else the name of a remote or a folder.
    Repository,
    /// Statements that a database runs.
    Sql,

    /// This word and all later ones are a command.
    Command,
    /// The same, where the first word may be a package with a version, as in `tool@1`.
    Package,
    /// A file that it interprets. All later words are that file's arguments.
    Script,
    /// A module that it runs. All later words are that module's arguments.
    Module,
    /// Shell code. As an operand, the later words are its `$0`, `$1` and so on.
    Shell,
    /// This word and all later ones, joined by spaces, are shell code.
    ShellWords,
    /// A setting such as `core.pager=less`, whose value may be shell code.
    Setting,
    /// Code in the program's own language.
    Code,
    /// A variable that it takes out of its command's environment.
    Unset,
    /// Text in its command that it replaces with an item of its input.
    Placeholder,
    /// The same, for an option whose value is attached, and is `{}` if there is none.
    AttachedPlaceholder,

    /// A part of an HTTP request.
    #[serde(untagged)]
    Request(RequestRole),
}

/// What a word says about an HTTP request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RequestRole {
    Url,
    Method,
    Header,
    /// The body, or `@file` for a file's text without its line ends.
    Body,
    /// The body, or `@file` for a file's text as it is.
    BodyBinary,
    /// The body, in which `@` means nothing.
    BodyText,
    /// A file that is the body.
    BodyFile,
    /// `name=text`, which the program encodes as a field of the body.
    BodyField,
    /// A part of a multipart form.
    Form,
    /// A file that it sends with PUT.
    Upload,
    /// A file that can give it any further options and URLs.
    Settings,
    /// A value that changes where the request goes.
    Detour,
    /// How often the request is tried.
    Retries,
    /// A switch that sends the body as the query of a GET.
    BodyInQuery,
    /// A switch that makes the method HEAD.
    Head,
    /// A switch that turns off the patterns `{a,b}` and `[1-9]` in a URL.
    NoPatterns,
    /// A switch after which the options are those of another request.
    NextRequest,
}

/// How an option gets its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Value {
    None,
    OnlyAttached,
    AttachedOrNextWord,
}

impl Role {
    pub fn value(self) -> Value {
        use RequestRole::{BodyInQuery, Head, NextRequest, NoPatterns};
        if matches!(
            self,
            Role::Switch | Role::Request(BodyInQuery | Head | NoPatterns | NextRequest)
        ) {
            Value::None
        } else if matches!(self, Role::Attached | Role::AttachedPlaceholder) {
            Value::OnlyAttached
        } else {
            Value::AttachedOrNextWord
        }
    }

    /// Whether the words after one with this role belong to it, and are no options of the program.
    pub fn takes_the_rest(self) -> bool {
        self.starts_a_command() || matches!(self, Role::Unknown | Role::ShellWords)
    }

    pub fn starts_a_command(self) -> bool {
        matches!(
            self,
            Role::Command | Role::Package | Role::Script | Role::Module
        )
    }

    /// Whether a word with this role says what the program runs.
    pub fn is_run(self) -> bool {
        self.takes_the_rest() || matches!(self, Role::Shell | Role::Code)
    }
}

/// Something that holds for a program as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trait {
    /// It changes nothing but the shell's own state, whatever its words say.
    OnlyReads,
    /// It takes time, so that what follows runs after a wait.
    Waits,
    /// It may run its command more than once.
    Repeats,
    /// Its command may run after it has returned.
    Detaches,
    /// It may run its command on another machine, or in another form, or not at all.
    Uncertain,
    /// It takes `NAME=value` words before its command.
    SetsVariables,
    /// It gives its command an empty environment.
    ClearsVariables,
    /// Without a placeholder, it adds the items of its input to its command.
    AppendsInput,
    /// When it is given nothing to run, it runs its input as shell code.
    RunsInputAsShell,
    /// When it is given nothing to run, it runs its input as code in its own language.
    RunsInputAsCode,
    /// Its command may also be a script that it interprets, as in `uv run pay.py`.
    RunsScripts,
    /// In this mode it runs nothing.
    RunsNothing,
    /// In this mode it only says what it would do to files and with hosts.
    Rehearses,
    /// When it is given input, a database runs that.
    RunsInputAsSql,
    /// What it does to a folder, it does to all that is in it.
    Recursive,
    /// Its last operand is its destination, unless an option gives one.
    EndsWithDestination,
    /// It puts what it reads elsewhere: into a copy or an archive, or on another machine.
    Copies,
    /// Unless it is given a folder for them, it makes files in the working folder.
    Unpacks,
    /// It deletes from its destination what its source lacks.
    Mirrors,
    /// It changes the files that it reads.
    EditsInPlace,
    /// When it reads folders and is given none, it reads the working folder.
    SearchesHere,
    /// It moves by renaming, so it cannot move a folder into itself.
    Renames,
    /// A source that ends with `/` stands for what is in it.
    SlashMeansContents,
    /// Its input is a patch, whose files it changes.
    AppliesPatch,
    /// What it puts at its destination are links.
    Links,
    /// With no options, it prints its files or its input as they are.
    PrintsFiles,
    /// It prints paths at or below its `printed_name` words, or else below the working folder.
    ListsPaths,
    /// When it is given no file, it prints some of the lines of its input.
    PassesLines,
    /// It prints one word that starts with a letter or a digit, such as the name of a branch.
    PrintsName,
    /// It prints the top folder of the Git checkout.
    PrintsCheckout,
    /// It makes a file or a folder with a new name, and prints its path.
    PrintsNewPath,
    /// That path is in the folder for temporary files, even if it is given a template.
    UsesTemporaryFolder,
    /// It carries data to the hosts that it contacts.
    Sends,
    /// It does so if it is given input.
    SendsInput,
    /// An operand such as `box:notes` or `s3://bucket/key` is on another machine.
    RemotePaths,
    /// It saves a download under the last name in its URL.
    SavesByUrl,
    /// In this mode it does not.
    NamesItsOutput,
    /// Its operands are a method, a URL, and items such as `name=value`, as HTTPie's are.
    RequestItems,
    /// Its first word is options even with no `-`, as in `tar czf`.
    BareOptions,
    /// Its operands are `name=value`, where the names are listed as options, as in `dd`.
    NamedOperands,
    /// It expands `{a,b}` and `[1-9]` in a URL.
    UrlPatterns,
    /// Its arguments are an expression of `find`.
    FindExpression,
}
