//! The syntax tree. Every node knows where it stands, and a broken statement leaves an `Error` node.

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start, end }
    }

    /// Whether `offset` is in the span or just past it, which is where a cursor rests after typing.
    pub fn touches(self, offset: usize) -> bool {
        (self.start..=self.end).contains(&offset)
    }

    /// The text of the span, or nothing if it does not lie in `source`.
    pub fn of(self, source: &str) -> &str {
        source.get(self.start..self.end).unwrap_or("")
    }
}

/// A node of the tree, and where it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<T> {
    pub node: T,
    pub span: Span,
}

/// The only part, or else all of them under one `node`, such as [`Condition::And`].
pub(crate) fn join<T>(
    parts: Spanned<Vec<Spanned<T>>>,
    node: fn(Vec<Spanned<T>>) -> T,
) -> Spanned<T> {
    match <[_; 1]>::try_from(parts.node) {
        Ok([only]) => only,
        Err(all) => Spanned {
            node: node(all),
            span: parts.span,
        },
    }
}

/// An identifier, or the decoded text of a string.
pub type Name = Spanned<String>;

/// Statements between braces.
#[derive(Clone, Debug, PartialEq)]
pub struct Block<T> {
    pub statements: Vec<Spanned<T>>,
    /// The span from brace to brace.
    pub span: Span,
}

impl<T> Block<T> {
    fn outline(&self) -> (Span, Vec<Span>) {
        let spans = self.statements.iter().map(|statement| statement.span);
        (self.span, spans.collect())
    }
}

/// A statement at the top level of a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// `skill "name"`
    Skill(Name),
    /// `schema state "state.schema.json"`, or the same with a type written in place.
    Schema {
        subject: Name,
        source: TypeSource,
    },
    /// `import "file" except label, label`
    Import {
        file: Name,
        except: Vec<Name>,
    },
    /// `let name = value`, or `param name = value`, which a build can override.
    Constant {
        name: Name,
        value: Spanned<Expr>,
        is_param: bool,
    },
    /// `phases idle, busy by args.job`
    Phases {
        names: Vec<Name>,
        by: Option<Spanned<Expr>>,
    },
    /// `hole name: [answers] "question"`
    Hole {
        name: Name,
        answers: Spanned<Expr>,
        question: Name,
    },
    /// `guard name(parameters) { .. }`
    Guard {
        name: Name,
        parameters: Vec<Name>,
        body: Block<Entry>,
    },
    /// `contract name { .. }`
    Contract {
        name: Name,
        body: Block<Entry>,
    },
    /// `action "name" for variable in values { .. }`
    Action {
        name: Name,
        loops: Vec<Loop>,
        body: Block<Entry>,
    },
    /// `on result ["failed"] { .. }`
    Event {
        message: Name,
        task_states: Option<Spanned<Expr>>,
        body: Block<Entry>,
    },
    /// `test "name" { .. }`
    Test {
        name: Name,
        body: Block<TestStep>,
    },
    /// `assert "name" { .. }`
    Assertion {
        name: Name,
        body: Block<Claim>,
    },
    ShortRule(ShortRule),
    Declaration(Declaration),
    /// An item that did not parse.
    Error,
}

impl Item {
    /// The block of clauses, if the item has one.
    pub fn body(&self) -> Option<&Block<Entry>> {
        match self {
            Item::Guard { body, .. }
            | Item::Contract { body, .. }
            | Item::Action { body, .. }
            | Item::Event { body, .. } => Some(body),
            Item::Skill(_)
            | Item::Schema { .. }
            | Item::Import { .. }
            | Item::ShortRule(_)
            | Item::Constant { .. }
            | Item::Phases { .. }
            | Item::Hole { .. }
            | Item::Test { .. }
            | Item::Assertion { .. }
            | Item::Declaration(_)
            | Item::Error => None,
        }
    }

    /// The span of the item's block, and those of the statements in it.
    pub fn outline(&self) -> Option<(Span, Vec<Span>)> {
        match self {
            Item::Test { body, .. } => Some(body.outline()),
            Item::Assertion { body, .. } => Some(body.outline()),
            _ => self.body().map(Block::outline),
        }
    }
}

/// A statement that holds for the whole skill, whether it is written inside a block or outside.
#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    /// `lease state.lease { part: key, .. }`
    Lease {
        path: Spanned<Expr>,
        /// Each part of a lease, and the key that holds it.
        names: Vec<(Name, Name)>,
    },
    /// `program "git" else confirm except "git status ..."`
    Program {
        name: Name,
        otherwise: Name,
        except: Vec<Name>,
    },
}

/// `deny label: command "git push --force ..." because "why"`
#[derive(Clone, Debug, PartialEq)]
pub struct ShortRule {
    pub verdict: Name,
    pub label: Option<Name>,
    pub binding: Spanned<Binding>,
    pub because: Option<Name>,
}

/// `for variable in values`, which makes one action for each value.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub variable: Name,
    pub values: Spanned<Expr>,
}

/// A statement inside an `action`, `guard`, `contract` or `on` block.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// `require label: condition else verdict`, or another [`Check`].
    Clause {
        label: Option<Name>,
        check: Box<Check>,
        otherwise: Option<Else>,
    },
    /// `use guard(arguments) else verdict`
    Use {
        guard: Name,
        arguments: Vec<Spanned<Expr>>,
        otherwise: Option<Else>,
    },
    /// `effect net_write, payment`
    Effects(Vec<Name>),
    /// `privilege low "reason"`
    Privilege {
        level: Name,
        reason: Option<Name>,
    },
    /// `args { name: type }`
    Args(TypeSource),
    /// `on command, delegation`
    On(Vec<Name>),
    From(Transition),
    Binding(Binding),
    /// `waive code "reason"`
    Waive {
        code: Name,
        reason: Option<Name>,
    },
    Declaration(Declaration),
    /// An entry that did not parse.
    Error,
}

/// `from idle, done -> busy on success else confirm "why"`
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    pub sources: Vec<Name>,
    pub target: Option<Target>,
    pub otherwise: Option<Else>,
}

/// `-> busy`, or `-> busy on success`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub phase: Name,
    pub on_success: bool,
}

/// What a clause checks.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Require(Spanned<Condition>),
    Deny(Spanned<Condition>),
    /// `confirm "why"`
    Confirm(Name),
    /// `limit cap per window`, or `limit sum(path) <= cap per window`, perhaps with `by path`.
    Limit {
        sum: Option<Spanned<Expr>>,
        cap: Spanned<Expr>,
        window: Spanned<Expr>,
        by: Option<Spanned<Expr>>,
    },
}

/// `else verdict "message"`
#[derive(Clone, Debug, PartialEq)]
pub struct Else {
    pub verdict: Name,
    pub message: Option<Name>,
}

/// How a host recognises the calls of an action, or of a short rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub calls: Calls,
    /// The patterns of the calls that it leaves out.
    pub except: Vec<Name>,
}

/// A kind of call, with its template.
#[derive(Clone, Debug, PartialEq)]
pub enum Calls {
    Script {
        path: Name,
        template: Option<Name>,
    },
    Command(Name),
    Http {
        method: Name,
        url: Name,
    },
    Tool(Name),
    /// Such as `reads "a", "b"`.
    Activity {
        verb: Name,
        patterns: Vec<Name>,
    },
    RunsDownloaded,
}

/// Something that is true or false of a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Binary {
        left: Spanned<Expr>,
        op: Spanned<Binary>,
        right: Spanned<Expr>,
    },
    Postfix {
        subject: Spanned<Expr>,
        op: Postfix,
    },
    /// `all variable in list { body }`
    All {
        variable: Name,
        list: Spanned<Expr>,
        body: Box<Spanned<Condition>>,
    },
    And(Vec<Spanned<Condition>>),
    Or(Vec<Spanned<Condition>>),
}

/// An operator between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Eq,
    Neq,
    In,
    NotIn,
    Includes,
    Lt,
    Le,
    Gt,
    Ge,
    Like,
    NotLike,
    Under,
    FresherThan,
}

/// An operator after one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Postfix {
    InFuture,
    Exists,
    Absent,
}

/// A value: a literal, a path or a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Null,
    Bool(bool),
    /// A number, as it is spelled.
    Number(String),
    Text(String),
    /// A duration, in seconds.
    Duration(f64),
    List(Vec<Spanned<Expr>>),
    Object(Vec<(Name, Spanned<Expr>)>),
    /// `action`: the name of the action being judged.
    Action,
    /// A path, or with no keys perhaps a constant. `.key` is stored as a `Text` key.
    Path {
        root: Name,
        keys: Vec<Spanned<Expr>>,
    },
    /// Such as `host(args.url)`.
    Call {
        function: Name,
        argument: Box<Spanned<Expr>>,
    },
}

/// Where a type is written: in a JSON Schema file, or in the policy.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeSource {
    File(Name),
    Inline(Spanned<Type>),
}

/// A type that is written in the policy.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Such as `string`.
    Named(String),
    /// The type that has only this value.
    Constant(Expr),
    List(Box<Spanned<Type>>),
    /// `{ name: type }`. It is `open`, and takes other keys too, if it ends in `...`.
    Object {
        fields: Vec<TypeField>,
        open: bool,
    },
    /// `a | b`
    Union(Vec<Spanned<Type>>),
}

/// `name: type`, or `name?: type` if it is optional.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeField {
    pub name: Name,
    pub optional: bool,
    pub of: Spanned<Type>,
}

/// A statement inside an `assert` block.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Never(Box<Never>),
    /// A statement that did not parse.
    Error,
}

/// `never "action" after "other" when condition`
#[derive(Clone, Debug, PartialEq)]
pub struct Never {
    pub action: Name,
    pub order: Option<Order>,
    pub when: Option<Spanned<Condition>>,
}

/// `after "action"`, or `before "action"`.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    After(Name),
    Before(Name),
}

/// A statement inside a `test` block.
#[derive(Clone, Debug, PartialEq)]
pub enum TestStep {
    /// `given "file"`
    Given(Name),
    /// `set path = value`
    Set {
        path: Spanned<Expr>,
        value: SetValue,
    },
    /// A message, perhaps followed by `as sender`.
    Send {
        message: Message,
        sender: Option<Spanned<Expr>>,
    },
    /// `wait duration`
    Wait(Spanned<Expr>),
    /// `expect verdict [ids of the failed clauses]`
    Expect {
        verdict: Name,
        failed: Option<Spanned<Expr>>,
    },
    /// A step that did not parse.
    Error,
}

/// What `set` puts at a path.
#[derive(Clone, Debug, PartialEq)]
pub enum SetValue {
    Constant(Spanned<Expr>),
    /// The time a duration before the test's clock.
    Ago(Spanned<Expr>),
    /// The time a duration after it.
    Ahead(Spanned<Expr>),
    Absent,
}

/// What a test sends.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// `send "name" with args`
    Action {
        name: Spanned<Expr>,
        args: Option<Spanned<Expr>>,
    },
    /// `event result "failed"`
    Event {
        message: Name,
        task_state: Option<Name>,
    },
    /// `call "command line"`
    Call(Name),
    /// `call tool "name" with input`
    Tool {
        name: Name,
        input: Option<Spanned<Expr>>,
    },
}
