//! An `assert` block, once its names and conditions have been checked. `lint::assertions` proves it.

use skillguard_format::condition::Condition;

use crate::files::Location;

/// One `never` line.
pub(crate) struct Assertion {
    /// The name of its block.
    pub name: String,
    pub at: Location,
    /// The whole block, after which a fix adds a test.
    pub block: Location,
    /// The actions that may never be allowed.
    pub forbidden: Vec<Forbidden>,
    pub order: Order,
}

pub(crate) struct Forbidden {
    /// Its position among the policy's actions.
    pub action: usize,
    /// The `when`, as it reads for this action.
    pub when: Option<Condition>,
}

/// What else has happened, with the positions of the other actions.
pub(crate) enum Order {
    /// It does not matter.
    Any,
    /// One of them has been allowed.
    After(Vec<usize>),
    /// None of them has completed.
    Before(Vec<usize>),
}

impl Assertion {
    /// The forbidden actions, and then those that they must not follow or precede.
    pub fn actions(&self) -> Vec<usize> {
        let mut actions = Vec::from_iter(self.forbidden.iter().map(|forbidden| forbidden.action));
        if let Order::After(others) | Order::Before(others) = &self.order {
            actions.extend(others);
        }
        actions
    }
}
