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

    /// The offset just past the end counts: that is where a cursor rests after typing.
    pub fn touches(self, offset: usize) -> bool {
        (self.start..=self.end).contains(&offset)
    }

    pub fn of(self, source: &str) -> &str {
        source.get(self.start..self.end).unwrap_or("")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<T> {
    pub node: T,
    pub span: Span,
}

/// An identifier, or the decoded text of a string.
pub type Name = Spanned<String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Block<T> {
    pub statements: Vec<Spanned<T>>,
    /// From brace to brace.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Skill(Name),
    Schema {
        subject: Name,
        source: TypeSource,
    },
    Import(Name),
    Constant {
        name: Name,
        value: Spanned<Expr>,
        is_param: bool,
    },
    Phases(Vec<Name>),
    Hole {
        name: Name,
        answers: Spanned<Expr>,
        question: Name,
    },
    Guard {
        name: Name,
        parameters: Vec<Name>,
        body: Block<Entry>,
    },
    Contract {
        name: Name,
        body: Block<Entry>,
    },
    Action {
        name: Name,
        loops: Vec<Loop>,
        body: Block<Entry>,
    },
    Event {
        message: Name,
        task_states: Option<Spanned<Expr>>,
        body: Block<Entry>,
    },
    Test {
        name: Name,
        body: Block<TestStep>,
    },
    Declaration(Declaration),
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
            _ => None,
        }
    }

    /// The span of the item's block, and those of the statements in it.
    pub fn outline(&self) -> Option<(Span, Vec<Span>)> {
        fn spans<T>(block: &Block<T>) -> (Span, Vec<Span>) {
            (
                block.span,
                block
                    .statements
                    .iter()
                    .map(|statement| statement.span)
                    .collect(),
            )
        }
        match self {
            Item::Test { body, .. } => Some(spans(body)),
            _ => self.body().map(spans),
        }
    }
}

/// Holds for the whole skill, whether it is written inside a block or outside.
#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    Lease {
        path: Spanned<Expr>,
        names: Vec<(Name, Name)>,
    },
    Program {
        name: Name,
        otherwise: Name,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub variable: Name,
    pub values: Spanned<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Clause {
        label: Option<Name>,
        check: Box<Check>,
        otherwise: Option<Else>,
    },
    Use {
        guard: Name,
        arguments: Vec<Spanned<Expr>>,
        otherwise: Option<Else>,
    },
    Effects(Vec<Name>),
    Privilege {
        level: Name,
        reason: Option<Name>,
    },
    Args(TypeSource),
    On(Vec<Name>),
    From {
        sources: Vec<Name>,
        target: Option<Name>,
    },
    Binding(Binding),
    Waive {
        code: Name,
        reason: Option<Name>,
    },
    Declaration(Declaration),
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Require(Spanned<Condition>),
    Deny(Spanned<Condition>),
    Confirm(Name),
    Limit {
        sum: Option<Spanned<Expr>>,
        cap: Spanned<Expr>,
        window: Spanned<Expr>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Else {
    pub verdict: Name,
    pub message: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    Script { path: Name, template: Option<Name> },
    Command(Name),
    Http { method: Name, url: Name },
    Tool(Name),
}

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
    All {
        variable: Name,
        list: Spanned<Expr>,
        body: Box<Spanned<Condition>>,
    },
    And(Vec<Spanned<Condition>>),
    Or(Vec<Spanned<Condition>>),
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Postfix {
    InFuture,
    Exists,
    Absent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Null,
    Bool(bool),
    /// As it is spelled.
    Number(String),
    Text(String),
    /// In seconds.
    Duration(f64),
    List(Vec<Spanned<Expr>>),
    Object(Vec<(Name, Spanned<Expr>)>),
    /// The name of the action being judged.
    Action,
    /// A path, or with no keys perhaps a constant. `.key` is stored as a `Text` key.
    Path {
        root: Name,
        keys: Vec<Spanned<Expr>>,
    },
    Call {
        function: Name,
        argument: Box<Spanned<Expr>>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeSource {
    File(Name),
    Inline(Spanned<Type>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Named(String),
    Constant(Expr),
    List(Box<Spanned<Type>>),
    Object { fields: Vec<TypeField>, open: bool },
    Union(Vec<Spanned<Type>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeField {
    pub name: Name,
    pub optional: bool,
    pub of: Spanned<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TestStep {
    Given(Name),
    Set {
        path: Spanned<Expr>,
        value: SetValue,
    },
    Send {
        message: Message,
        sender: Option<Spanned<Expr>>,
    },
    Wait(Spanned<Expr>),
    Expect {
        verdict: Name,
        failed: Option<Spanned<Expr>>,
    },
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetValue {
    Constant(Spanned<Expr>),
    Ago(Spanned<Expr>),
    Ahead(Spanned<Expr>),
    Absent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Action {
        name: Spanned<Expr>,
        args: Option<Spanned<Expr>>,
    },
    Event {
        message: Name,
        task_state: Option<Name>,
    },
    Call(Name),
}
