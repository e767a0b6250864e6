//! A finding, and the words that all findings share.

use skillguard_compiler::{Code, Diagnostic, Effect, Location};

/// One thing that the audit reports about one call.
pub struct Finding {
    /// The name that the facts give the call's action.
    pub action: String,
    /// The id that the facts give the call.
    pub call: String,
    /// The steps by which a value reaches the call, in words. The last step is the call itself.
    pub path: Vec<String>,
    pub diagnostic: Diagnostic,
}

/// Where a call stands, and how a sentence names it.
#[derive(Clone, Default)]
pub(crate) struct Description {
    pub at: Location,
    /// Such as "`git push`".
    pub phrase: String,
}

/// Gives the description of the call with this id.
pub(crate) type Describe<'a> = dyn Fn(&str) -> Description + 'a;

impl Description {
    /// For a call of which only the id is known, because others wrote its facts.
    pub fn by_id(call: &str, at: Location) -> Description {
        let phrase = format!("the call `{call}`");
        Description { at, phrase }
    }
}

/// The call that a finding is about.
pub(crate) struct Subject<'a> {
    pub action: &'a str,
    pub call: &'a str,
    pub description: Description,
    /// Facts from elsewhere may give a call no effect.
    pub effect: Option<Effect>,
}

impl Subject<'_> {
    /// A clause that says what the call does, such as "`rm -r` deletes something".
    pub fn with_effect(&self) -> String {
        let does = self.effect.map_or("reads data", verb_phrase);
        format!("{} {does}", self.description.phrase)
    }

    /// `steps` name the values that lead to the call, from the first one on.
    pub fn finding(&self, code: Code, message: String, steps: Vec<String>) -> Finding {
        let mut path = steps;
        path.push(self.description.phrase.clone());
        let mut diagnostic = Diagnostic::new(code, self.description.at, message);
        if path.len() > 1 {
            diagnostic = diagnostic.help(format!("the path is: {}", path.join(" -> ")));
        }
        if let Some(help) = code.help() {
            diagnostic = diagnostic.help(help);
        }
        Finding {
            action: self.action.to_owned(),
            call: self.call.to_owned(),
            path,
            diagnostic,
        }
    }
}

fn verb_phrase(effect: Effect) -> &'static str {
    match effect {
        Effect::Payment => "moves money",
        Effect::ChainWrite => "writes to a blockchain",
        Effect::CryptoSign => "signs with a key",
        Effect::Physical => "acts on the physical world",
        Effect::Delete => "deletes something",
        Effect::ProcExec => "runs or deploys code",
        Effect::CodeEval => "evaluates code",
        Effect::NetWrite => "sends data out",
        Effect::AgentCall => "calls another agent",
        Effect::NetRead => "uses the network",
        Effect::FsWrite => "writes a file",
        Effect::DbWrite | Effect::EnvWrite => "changes stored data",
        Effect::FsRead | Effect::FsList | Effect::DbRead | Effect::EnvRead | Effect::Stdout => {
            "reads data"
        }
    }
}
