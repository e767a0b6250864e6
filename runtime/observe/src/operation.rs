//! The things that a call can do.

use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::rc::Rc;

use crate::contact::Contact;
use crate::request::Request;
use crate::word::Word;

/// One thing that a call does.
#[derive(Clone, Debug)]
pub struct Operation {
    pub kind: Kind,
    pub certainty: Certainty,
    pub setting: Setting,
    /// The working folder with its links resolved, if it is known.
    pub cwd: Option<PathBuf>,
    /// The bytes of the command line that hold its command. For code inside a string, such as that
    /// of `bash -c`, they hold the command that runs the string.
    pub span: Range<usize>,
    /// The index of the `Run` that brings it about, such as `sudo` for the command after it.
    pub parent: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Run(Run),
    /// Runs code that cannot be read: code in another language, or shell code with unknown parts.
    Evaluate(Code),
    Read(PathUse),
    Write(PathUse),
    Delete(PathUse),
    /// Makes a link at this path, so that where the path leads can no longer be looked up.
    Link(Word),
    Request(Box<Request>),
    /// Talks to another machine, by any protocol. Each `Request` is followed by one.
    Contact(Contact),
    /// Has a database run a statement. These are its first words, in lower case.
    Statement(Words),
    Tool(Tool),
    /// Sets or unsets the variable of this name. An unknown name stands for all of them.
    SetVariable(Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// It happens whenever the shell reaches its command.
    Does,
    /// It is one reading of words whose use is not known, such as those after an unknown program.
    May,
}

/// When and how often an operation happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// It may happen any number of times.
    pub in_loop: bool,
    /// It may happen after the call has returned.
    pub in_background: bool,
    /// A command that waits, such as `sleep`, comes before it.
    pub after_wait: bool,
    /// If the whole call succeeds, then this has run and succeeded.
    pub decides_status: bool,
}

/// The start of a program, a script, or one of the shell's built-in commands.
#[derive(Clone, Debug)]
pub struct Run {
    pub program: Word,
    pub arguments: Words,
    pub lookup: Lookup,
    /// Its standard input, if the call gives it one by a pipe or a redirection.
    pub input: Option<Rc<Word>>,
}

impl Run {
    /// The program, and then its arguments.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        [&self.program].into_iter().chain(self.arguments.iter())
    }
}

/// How the first word of a [`Run`] names what is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// As a shell does it: a word with no `/` is looked for on `PATH`.
    SearchPath,
    /// It is a file that an interpreter opens.
    File,
    /// It is a module, as after `python -m`.
    Module,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub text: Word,
    /// It is false for code that has no means to start one, such as most `sed` scripts.
    pub may_start_programs: bool,
}

#[derive(Clone, Debug)]
pub struct PathUse {
    /// A relative path starts from the operation's working folder.
    pub path: Word,
    pub reach: Reach,
    pub basis: Basis,
    /// What is read goes elsewhere as it is: into a copy or an archive, or to another machine.
    pub is_copied: bool,
    /// Globs for the names below the path that are passed over.
    pub left_out: Vec<String>,
}

impl PathUse {
    pub fn new(path: &Word, reach: Reach) -> PathUse {
        PathUse {
            path: path.clone(),
            reach,
            basis: Basis::Named,
            is_copied: false,
            left_out: Vec::new(),
        }
    }
}

/// Why a word is taken for a path that the call uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The program is known to use it so.
    Named,
    /// What the program does with the word is not known. It may read it, change it, or do neither.
    Guess,
    /// It is one of the values of a word that is known only at run time.
    Choice,
    /// It is known only at run time, and each of its values follows as a `Choice`.
    Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only the path itself.
    Path,
    /// The path and all that lies below it.
    Tree,
}

/// A call of one of the agent's tools.
#[derive(Clone, Debug)]
pub struct Tool {
    /// In the agent's own spelling.
    pub name: String,
    /// JSON, as it came.
    pub input: String,
    /// It is known to be the agent's shell.
    pub is_shell: bool,
}

/// The words of a command from some point on. A command and those inside it share one list.
#[derive(Clone, Debug)]
pub struct Words {
    all: Rc<[Word]>,
    start: usize,
}

impl Words {
    /// The words after the first `count`.
    pub(crate) fn after(&self, count: usize) -> Words {
        Words {
            all: Rc::clone(&self.all),
            start: self.all.len().min(self.start + count),
        }
    }
}

impl From<Vec<Word>> for Words {
    fn from(words: Vec<Word>) -> Words {
        Words {
            all: words.into(),
            start: 0,
        }
    }
}

impl Deref for Words {
    type Target = [Word];

    fn deref(&self) -> &[Word] {
        &self.all[self.start..]
    }
}
