//! The language's own words: a snippet for each, and what it means.

/// A label, a snippet, and one sentence.
pub type Word = (&'static str, &'static str, &'static str);

pub const OPERATOR_LEASE: &str =
    "Built in: the operator granted this action to the sender within the given time.";
pub const HIGH_PRIVILEGE: &str =
    "High privilege: the action needs a complete lease and fresh evidence, or a person's yes.";

pub const ITEMS: &[Word] = &[
    (
        "action",
        "action \"${1:name}\" {\n\teffect ${2:physical}\n\t$0\n}",
        "Something that the skill may be asked to do.",
    ),
    (
        "guard",
        "guard ${1:name} {\n\t$0\n}",
        "A named list of clauses, for `use`.",
    ),
    (
        "guard (a complete lease)",
        "guard ${1:lease_held} {\n\trequire state.lease.issuer == \"${2:root_agent}\"\n\trequire state.lease.grantee == envelope.sender_id\n\trequire state.lease.scope includes action\n\trequire state.lease.expires_at in_future\n}",
        "The four checks that make a lease complete.",
    ),
    (
        "test",
        "test \"${1:name}\" {\n\tsend \"${2:action}\"\n\texpect ${3:allow}\n}",
        "Messages, and the verdicts that they must get.",
    ),
    (
        "contract",
        "contract ${1:name} {\n\t$0\n}",
        "Clauses that hold for every message.",
    ),
    ("skill", "skill \"${1:name}\"", "Names the skill."),
    (
        "schema",
        "schema state \"${1:state.schema.json}\"",
        "Gives the types of the state or the envelope.",
    ),
    (
        "import",
        "import \"${1:shared.skillguard}\"",
        "Brings in another file's declarations.",
    ),
    ("let", "let ${1:name} = ${2:1}", "Names a constant."),
    (
        "param",
        "param ${1:name} = ${2:1}",
        "Names a constant that the operator may set.",
    ),
    (
        "phases",
        "phases ${1:idle}, ${2:busy}",
        "The skill's phases. The first is the initial one.",
    ),
    (
        "hole",
        "hole ${1:name}: [\"${2:yes}\", \"${3:no}\"] \"${4:question}\"",
        "A question for a model, with a closed set of answers.",
    ),
    (
        "on",
        "on ${1:cancel} {\n\t$0\n}",
        "The types of message that a rule answers.",
    ),
    (
        "lease",
        "lease state.${1:grant} { grantee: ${2:holder} }",
        "Maps other names to the parts of a lease.",
    ),
    (
        "program",
        "program \"${1:git}\" else ${2:pass}",
        "What becomes of a bound program's other calls.",
    ),
];

/// What a guard or a contract may hold too.
pub const CLAUSES: &[Word] = &[
    (
        "require",
        "require ",
        "Fails unless the condition holds, so also on a missing value.",
    ),
    (
        "deny",
        "deny ",
        "Fails if the condition holds, so never on a missing value.",
    ),
    ("use", "use ", "Expands a guard's clauses here."),
    ("confirm", "confirm \"${1:why}\"", "Asks a person."),
    (
        "limit",
        "limit ${1:hourly}: ${2:10} per ${3:1h}",
        "Caps the allowed requests, or their sum, in a sliding window.",
    ),
    (
        "limit (a budget)",
        "limit ${1:budget}: sum(args.${2:amount}) <= ${3:500} per ${4:1d}",
        "Caps a sum in a sliding window.",
    ),
];

pub const ENTRIES: &[Word] = &[
    (
        "effect",
        "effect ",
        "What the action does. It decides what must be proved.",
    ),
    (
        "args",
        "args { ${1:name}: ${2:string} }",
        "The arguments. They are checked before any clause.",
    ),
    (
        "from",
        "from ${1:idle} -> ${2:busy}",
        "The phases that the rule runs in, and the one that it moves to.",
    ),
    (
        "on",
        "on command, ${1:delegation}",
        "The types of message that a rule answers.",
    ),
    (
        "script",
        "script \"${1:scripts/run.sh}\"",
        "Binds a script of the skill to this action.",
    ),
    (
        "command",
        "command \"${1:program}\"",
        "Binds a command line to this action.",
    ),
    (
        "http",
        "http ${1:POST} \"${2:https://}\"",
        "Binds an HTTP call to this action.",
    ),
    (
        "tool",
        "tool \"${1:server}/${2:tool}\"",
        "Binds a tool to this action.",
    ),
    (
        "privilege",
        "privilege ",
        "Raises the action's privilege, or with a reason lowers it.",
    ),
    (
        "waive",
        "waive ",
        "Silences one finding in this action, with a reason.",
    ),
];

pub const STEPS: &[Word] = &[
    (
        "given",
        "given \"${1:fixture.json}\"",
        "Merges in a state or a request from a file.",
    ),
    ("set", "set ", "Sets one value of the next requests."),
    ("send", "send ", "Asks for an action."),
    (
        "call",
        "call \"${1:command}\"",
        "Asks for whatever a command line is bound to.",
    ),
    ("event", "event ", "Sends an event."),
    ("wait", "wait ${1:1m}", "Moves the clock."),
    ("expect", "expect ", "Checks the last decision."),
];

pub const AFTER_CONDITION: &[Word] = &[
    ("and", "and ", "Both hold. It binds tighter than `or`."),
    ("or", "or ", "At least one holds."),
    (
        "else",
        "else ",
        "Gives a softer verdict than `deny` when the clause fails.",
    ),
];

pub const FUNCTIONS: &[Word] = &[
    ("len", "len($1)", "The length of a string, list or object."),
    ("host", "host($1)", "The host of a URL, in lower case."),
    (
        "all",
        "all ${1:item} in $2 { $0 }",
        "The value is a list, and each item meets the condition.",
    ),
];

pub const FOR_ANY: &[Word] = &[
    ("==", "== ", "The same value. Nothing is coerced."),
    ("!=", "!= ", "Present, and not the same."),
    ("in", "in [$1]", "The same as one of them."),
    (
        "not in",
        "not in [$1]",
        "Present, and the same as none of them.",
    ),
    ("exists", "exists", "Present, even if `null`."),
    ("absent", "absent", "Not present."),
];

pub const FOR_TIMESTAMPS: &[Word] = &[
    (
        "fresher_than",
        "fresher_than ${1:30s}",
        "Not in the future, and less than this old.",
    ),
    (
        "in_future",
        "in_future",
        "Later than now. This is not freshness.",
    ),
];

pub const FOR_NUMBERS: &[Word] = &[
    ("<", "< ", "Less."),
    ("<=", "<= ", "At most."),
    (">", "> ", "Greater."),
    (">=", ">= ", "At least."),
];

pub const FOR_STRINGS: &[Word] = &[
    ("like", "like \"$1\"", "The whole string matches a glob."),
    (
        "not like",
        "not like \"$1\"",
        "A string that does not match a glob.",
    ),
    (
        "under",
        "under \"$1\"",
        "An absolute path at or below a folder, once `.` and `..` are resolved.",
    ),
];

pub const FOR_LISTS: &[Word] = &[("includes", "includes ", "A list that has this element.")];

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

pub fn meaning(keyword: &str) -> Option<&'static str> {
    let all = [
        ITEMS,
        CLAUSES,
        ENTRIES,
        STEPS,
        AFTER_CONDITION,
        FUNCTIONS,
        FOR_ANY,
        FOR_TIMESTAMPS,
        FOR_STRINGS,
        FOR_LISTS,
    ];
    all.into_iter()
        .flatten()
        .find(|(label, ..)| *label == keyword)
        .map(|(.., meaning)| *meaning)
}
