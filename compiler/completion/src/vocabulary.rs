//! The words of the policy language: a snippet for each, and what it means.

/// Something that completion offers, and that hover explains.
#[derive(Clone, Copy)]
pub struct Word {
    pub label: &'static str,
    /// What is inserted, in the protocol's syntax for snippets.
    pub snippet: &'static str,
    pub meaning: &'static str,
}

const fn word(label: &'static str, snippet: &'static str, meaning: &'static str) -> Word {
    Word {
        label,
        snippet,
        meaning,
    }
}

/// What the built-in guard means.
pub const OPERATOR_LEASE: &str =
    "Built in: the operator granted this action to the sender within the given time.";
/// What a high-privilege effect means.
pub const HIGH_PRIVILEGE: &str =
    "High privilege: the action needs a complete lease and fresh evidence, or a person's yes.";

/// What may stand at the top level.
pub const ITEMS: &[Word] = &[
    word(
        "action",
        "action \"${1:name}\" {\n\teffect ${2:physical}\n\t$0\n}",
        "Something that the skill may be asked to do.",
    ),
    word(
        "guard",
        "guard ${1:name} {\n\t$0\n}",
        "A named list of clauses, for `use`.",
    ),
    word(
        "guard (a complete lease)",
        "guard ${1:lease_held} {\n\
         \trequire state.lease.issuer == \"${2:root_agent}\"\n\
         \trequire state.lease.grantee == envelope.sender_id\n\
         \trequire state.lease.scope includes action\n\
         \trequire state.lease.expires_at in_future\n\
         }",
        "The four checks that make a lease complete.",
    ),
    word(
        "test",
        "test \"${1:name}\" {\n\tsend \"${2:action}\"\n\texpect ${3:allow}\n}",
        "Messages, and the verdicts that they must get.",
    ),
    word(
        "assert",
        "assert \"${1:name}\" {\n\tnever \"${2:action}\" $0\n}",
        "What must hold of every sequence of requests. It is proved, or refuted with an example.",
    ),
    word(
        "contract",
        "contract ${1:name} {\n\t$0\n}",
        "Clauses that hold for every message.",
    ),
    word("skill", "skill \"${1:name}\"", "Names the skill."),
    word(
        "schema",
        "schema state \"${1:state.schema.json}\"",
        "Gives the types of the state or the envelope.",
    ),
    word(
        "import",
        "import \"${1:shared.skillguard}\"",
        "Brings in another file's declarations.",
    ),
    word("let", "let ${1:name} = ${2:1}", "Names a constant."),
    word(
        "param",
        "param ${1:name} = ${2:1}",
        "Names a constant that the operator may set.",
    ),
    word(
        "phases",
        "phases ${1:idle}, ${2:busy}",
        "The skill's phases. The first is the initial one.",
    ),
    word(
        "hole",
        "hole ${1:name}: [\"${2:yes}\", \"${3:no}\"] \"${4:question}\"",
        "A question for a model, with a closed set of answers.",
    ),
    word(
        "on",
        "on ${1:cancel} {\n\t$0\n}",
        "The types of message that a rule answers.",
    ),
    word(
        "lease",
        "lease state.${1:grant} { grantee: ${2:holder} }",
        "Maps other names to the parts of a lease.",
    ),
    word(
        "program",
        "program \"${1:git}\" else ${2:pass}",
        "What becomes of a bound program's other calls.",
    ),
];

/// The short rules, which stand at the top level too.
pub const RULES: &[Word] = &[
    word(
        "deny",
        "deny command \"${1:git push --force ...}\" because \"${2:why}\"",
        "Denies every call that the binding matches.",
    ),
    word(
        "confirm",
        "confirm command \"${1:npm publish ...}\" because \"${2:why}\"",
        "Asks a person about every call that the binding matches.",
    ),
    word(
        "replan",
        "replan command \"${1:npm install ...}\" because \"${2:why}\"",
        "Has the agent try another way than the calls that the binding matches.",
    ),
];

/// The words that go on with a statement which could have ended.
pub const BY: Word = word(
    "by",
    "by ${1:session}",
    "Keeps the phases, or the limit, apart for each value of a path. `session` is the conversation.",
);
pub const EXCEPT: Word = word(
    "except",
    "except ",
    "Leaves out the calls that match a pattern, or the imported rules that have a label.",
);
pub const BECAUSE: Word = word(
    "because",
    "because \"${1:why}\"",
    "The reason that a caller is given.",
);
pub const ON_SUCCESS: Word = word(
    "on success",
    "on success",
    "Holds the move back until a result says that the call has completed.",
);
pub const ELSE: Word = word(
    "else",
    "else ",
    "Gives a softer verdict than `deny` when the clause fails.",
);

/// What any block of clauses may hold: an action, an event, a guard or a contract.
pub const CLAUSES: &[Word] = &[
    word(
        "require",
        "require ",
        "Fails unless the condition holds, so also on a missing value.",
    ),
    word(
        "deny",
        "deny ",
        "Fails if the condition holds, so never on a missing value.",
    ),
    word("use", "use ", "Expands a guard's clauses here."),
    word("confirm", "confirm \"${1:why}\"", "Asks a person."),
    word(
        "limit",
        "limit ${1:hourly}: ${2:10} per ${3:1h}",
        "Caps the allowed requests, or their sum, in a sliding window.",
    ),
    word(
        "limit (a budget)",
        "limit ${1:budget}: sum(args.${2:amount}) <= ${3:500} per ${4:1d}",
        "Caps a sum in a sliding window.",
    ),
];

/// What only an action may hold. An event may hold `from` too.
pub const ENTRIES: &[Word] = &[
    word(
        "effect",
        "effect ",
        "What the action does. It decides what must be proved.",
    ),
    word(
        "args",
        "args { ${1:name}: ${2:string} }",
        "The arguments. They are checked before any clause.",
    ),
    word(
        "from",
        "from ${1:idle} -> ${2:busy}",
        "The phases that the rule runs in, and the one that it moves to.",
    ),
    word(
        "on",
        "on command, ${1:delegation}",
        "The types of message that a rule answers.",
    ),
    word(
        "script",
        "script \"${1:scripts/run.sh}\"",
        "Binds a script of the skill to this action.",
    ),
    word(
        "command",
        "command \"${1:program}\"",
        "Binds a command line to this action.",
    ),
    word(
        "http",
        "http ${1:POST} \"${2:https://}\"",
        "Binds an HTTP call to this action.",
    ),
    word(
        "tool",
        "tool \"${1:server}/${2:tool}\"",
        "Binds a tool to this action.",
    ),
    word(
        "reads",
        "reads \"${1:~/.ssh/**}\"",
        "Binds whatever reads, copies, moves or links these paths, in any tool or command.",
    ),
    word(
        "writes",
        "writes \"${1:**}\"",
        "Binds any change of these paths, deleting included, in any tool or command.",
    ),
    word(
        "deletes",
        "deletes \"${1:**}\"",
        "Binds whatever deletes these paths or moves them away, in any tool or command.",
    ),
    word(
        "fetches",
        "fetches \"${1:*}\"",
        "Binds any request to these hosts, in any tool or command.",
    ),
    word(
        "sends",
        "sends \"${1:*}\"",
        "Binds a request that carries data to these hosts, in any tool or command.",
    ),
    word(
        "runs",
        "runs downloaded",
        "`runs downloaded` binds code that comes from a request: through a pipe, a substitution, or a file fetched earlier in the conversation.",
    ),
    word(
        "privilege",
        "privilege ",
        "Raises the action's privilege, or with a reason lowers it.",
    ),
    word(
        "waive",
        "waive ",
        "Silences one finding in this action, with a reason.",
    ),
];

/// The labels of the entries that are bindings.
pub const BINDINGS: [&str; 10] = [
    "command", "script", "http", "tool", "reads", "writes", "deletes", "fetches", "sends", "runs",
];

/// The words of an assertion.
pub const CLAIMS: &[Word] = &[
    word(
        "never",
        "never \"${1:action}\"",
        "The action is never allowed unless a person confirms it.",
    ),
    word(
        "after",
        "after \"${1:action}\"",
        "Once that action has run.",
    ),
    word(
        "before",
        "before \"${1:action}\"",
        "Until that action has run.",
    ),
    word(
        "when",
        "when $0",
        "Only for requests that meet this condition.",
    ),
];

/// What a test may hold.
pub const STEPS: &[Word] = &[
    word(
        "given",
        "given \"${1:fixture.json}\"",
        "Merges in a state or a request from a file.",
    ),
    word("set", "set ", "Sets one value of the next requests."),
    word("send", "send ", "Asks for an action."),
    word(
        "call",
        "call \"${1:command}\"",
        "Asks for whatever a command line is bound to.",
    ),
    word(
        "call tool",
        "call tool \"${1:server/tool}\" with { $2 }",
        "Asks for whatever a tool is bound to.",
    ),
    word("event", "event ", "Sends an event."),
    word("wait", "wait ${1:1m}", "Moves the clock."),
    word("expect", "expect ", "Checks the last decision."),
];

/// What may follow a whole condition.
pub const AFTER_CONDITION: &[Word] = &[
    word("and", "and ", "Both hold. It binds tighter than `or`."),
    word("or", "or ", "At least one holds."),
    ELSE,
];

/// What a condition may start with, besides a path.
pub const FUNCTIONS: &[Word] = &[
    word("len", "len($1)", "The length of a string, list or object."),
    word("host", "host($1)", "The host of a URL, in lower case."),
    word(
        "domain",
        "domain($1)",
        "The domain of a mail address, in lower case.",
    ),
    word(
        "all",
        "all ${1:item} in $2 { $0 }",
        "The value is a list, and each item meets the condition.",
    ),
];

/// The operators for a value of any type. Those for particular types follow.
pub const FOR_ANY: &[Word] = &[
    word("==", "== ", "The same value. Nothing is coerced."),
    word("!=", "!= ", "Present, and not the same."),
    word("in", "in [$1]", "The same as one of them."),
    word(
        "not in",
        "not in [$1]",
        "Present, and the same as none of them.",
    ),
    word("exists", "exists", "Present, even if `null`."),
    word("absent", "absent", "Not present."),
];

pub const FOR_TIMESTAMPS: &[Word] = &[
    word(
        "fresher_than",
        "fresher_than ${1:30s}",
        "Not in the future, and less than this old.",
    ),
    word(
        "in_future",
        "in_future",
        "Later than now. This is not freshness.",
    ),
];

pub const FOR_NUMBERS: &[Word] = &[
    word("<", "< ", "Less."),
    word("<=", "<= ", "At most."),
    word(">", "> ", "Greater."),
    word(">=", ">= ", "At least."),
];

pub const FOR_STRINGS: &[Word] = &[
    word("like", "like \"$1\"", "The whole string matches a glob."),
    word(
        "not like",
        "not like \"$1\"",
        "A string that does not match a glob.",
    ),
    word(
        "under",
        "under \"$1\"",
        "An absolute path at or below a folder, once `.` and `..` are resolved.",
    ),
];

pub const FOR_LISTS: &[Word] = &[word(
    "includes",
    "includes ",
    "A list that has this element.",
)];

/// The names of the inline types.
pub const TYPES: [&str; 8] = [
    "string",
    "number",
    "integer",
    "bool",
    "url",
    "path",
    "timestamp",
    "any",
];

/// What a keyword means, in one sentence.
pub fn meaning(keyword: &str) -> Option<&'static str> {
    let all = [
        ITEMS,
        CLAUSES,
        ENTRIES,
        STEPS,
        CLAIMS,
        RULES,
        &[BY, EXCEPT, BECAUSE],
        AFTER_CONDITION,
        FUNCTIONS,
        FOR_ANY,
        FOR_TIMESTAMPS,
        FOR_STRINGS,
        FOR_LISTS,
    ];
    all.into_iter()
        .flatten()
        .find(|word| word.label == keyword)
        .map(|word| word.meaning)
}
