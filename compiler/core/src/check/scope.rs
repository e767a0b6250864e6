//! What names mean at one place in a policy.

use skillguard_grammar::ast::{Name, Spanned};

use super::constant::Constant;
use crate::files::{FileId, Location};
use crate::schema::Type;

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub file: FileId,
    pub variables: Vec<Variable>,
    /// The variable of the enclosing `all`, and the type of the items that it stands for.
    pub item: Option<(Name, Type)>,
    /// The name of the action whose rule is being built. An event or a test has none.
    pub action: Option<String>,
    pub args: Arguments,
}

/// A name for a constant that differs with each action of a loop, or each use of a guard.
#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub at: Location,
    pub kind: VariableKind,
    /// `None` when a guard is checked without being used.
    pub value: Option<Constant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum VariableKind {
    /// The variable of a `for`. Only this kind fills `{name}` in strings.
    Loop,
    GuardParameter,
}

/// What `args.x` may name.
#[derive(Clone, Default)]
pub(super) struct Arguments {
    /// The type that the action's `args` gives.
    pub declared: Option<Type>,
    /// Any argument may be named. That is so where code serves actions with different arguments,
    /// or where the action's `args` did not compile.
    pub lenient: bool,
    /// The code is a contract's, so an argument need only be declared by some action.
    pub in_contract: bool,
}

impl Scope {
    /// The top level of a file.
    pub fn of(file: FileId) -> Scope {
        Scope {
            file,
            ..Scope::default()
        }
    }

    /// The scope of code that may be run for any action.
    pub fn for_any_action(file: FileId) -> Scope {
        let mut scope = Scope::of(file);
        scope.args.lenient = true;
        scope
    }

    /// The scope of a guard or a contract in `file`, as expanded here. It has the same action and
    /// arguments, and none of the variables.
    pub fn for_shared_block(&self, file: FileId) -> Scope {
        Scope {
            action: self.action.clone(),
            args: self.args.clone(),
            ..Scope::of(file)
        }
    }

    /// Where a node of this scope's file stands.
    pub fn at<T>(&self, node: &Spanned<T>) -> Location {
        self.file.at(node.span)
    }

    /// The innermost variable with this name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables
            .iter()
            .rfind(|variable| variable.name == name)
    }

    pub fn loop_variables(&self) -> impl Iterator<Item = &Variable> {
        let variables = self.variables.iter();
        variables.filter(|variable| variable.kind == VariableKind::Loop)
    }

    /// Whether `name` is the variable of the enclosing `all`.
    pub fn is_item(&self, name: &Name) -> bool {
        matches!(&self.item, Some((item, _)) if item.node == name.node)
    }

    /// Replaces `{name}` for each `for` variable. Other braces stay.
    pub fn fill(&self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            if let Some((name, rest)) = piece.split_once('}')
                && let Some(variable) = self.loop_variables().find(|known| known.name == name)
                && let Some(value) = &variable.value
            {
                filled.push_str(&value.in_text());
                filled.push_str(rest);
            } else {
                filled.push('{');
                filled.push_str(piece);
            }
        }
        filled
    }
}
