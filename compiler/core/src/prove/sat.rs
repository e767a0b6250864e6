//! The SAT solver, with gates, and a budget in steps so that every machine gives the same answer.

use std::cell::Cell;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::{OverBudget, Proof};

/// For one rule. It comes to well under a second.
const STEPS: u64 = 12_000_000;
/// What a conflict costs, where a decision or a literal of a clause costs one.
const CONFLICT: u64 = 400;
const PROPAGATIONS_PER_STEP: u64 = 4;

#[derive(Clone, Default)]
pub(super) struct Budget(Rc<Cell<u64>>);

impl Budget {
    pub fn spend(&self, steps: usize) -> Proof<()> {
        self.0.set(self.0.get().saturating_add(steps as u64));
        if self.0.get() > STEPS {
            Err(OverBudget)
        } else {
            Ok(())
        }
    }
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, literals: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            _ = self.spend(CONFLICT as usize + literals.len());
        }
    }

    fn stop(&self) -> bool {
        self.spend(1).is_err()
    }
}

pub(super) struct Sat {
    solver: Solver<Budget>,
    pub budget: Budget,
    pub always: Lit,
    buffer: Vec<Lit>,
    model: Vec<lbool>,
}

impl Sat {
    pub fn new(budget: Budget) -> Sat {
        let mut solver = Solver::new(SolverOpts::default(), budget.clone());
        let always = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![always]);
        Sat {
            solver,
            budget,
            always,
            buffer: Vec::new(),
            model: Vec::new(),
        }
    }

    pub fn variable(&mut self) -> Lit {
        _ = self.budget.spend(8);
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn constant(&self, truth: bool) -> Lit {
        self.always ^ !truth
    }

    /// Past the budget a clause is dropped, and from then on `solve` gives no answer.
    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(literals);
        if self.budget.spend(self.buffer.len()).is_ok() {
            self.solver.add_clause_reuse(&mut self.buffer);
        }
    }

    /// Unless one of `unless` holds, `left` and `right` agree.
    pub fn equate(&mut self, unless: &[Lit], left: Lit, right: Lit) {
        self.clause(unless.iter().copied().chain([!left, right]));
        self.clause(unless.iter().copied().chain([left, !right]));
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        let parts: Vec<Lit> = parts
            .into_iter()
            .filter(|part| *part != self.always)
            .collect();
        match parts.as_slice() {
            [] => self.always,
            [only] => *only,
            _ if parts.contains(&!self.always) => !self.always,
            _ => {
                let gate = self.variable();
                parts.iter().for_each(|part| self.clause([!gate, *part]));
                self.clause(parts.iter().map(|part| !*part).chain([gate]));
                gate
            }
        }
    }

    pub fn or(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(parts.into_iter().map(|part| !part))
    }

    pub fn solve(&mut self, assumptions: &[Lit]) -> Proof<bool> {
        self.budget.spend(assumptions.len())?;
        let before = self.solver.num_propagations();
        let answer = self.solver.solve_limited(assumptions);
        self.budget
            .spend(((self.solver.num_propagations() - before) / PROPAGATIONS_PER_STEP) as usize)?;
        if answer == lbool::TRUE {
            self.solver.get_model().clone_into(&mut self.model);
        }
        if answer == lbool::UNDEF {
            Err(OverBudget)
        } else {
            Ok(answer == lbool::TRUE)
        }
    }

    /// Solves, then takes on each preference in turn that still leaves a model.
    pub fn solve_preferring(&mut self, required: &[Lit], preferences: &[Lit]) -> Proof<bool> {
        let mut assumptions = required.to_vec();
        if !self.solve(&assumptions)? {
            return Ok(false);
        }
        for preference in preferences {
            assumptions.push(*preference);
            // A plainer request is not worth failing for.
            if !self.holds(*preference) && self.solve(&assumptions) != Ok(true) {
                assumptions.pop();
            }
        }
        Ok(true)
    }

    /// In the latest model.
    pub fn holds(&self, literal: Lit) -> bool {
        self.model
            .get(literal.var().idx() as usize)
            .is_some_and(|value| (*value == lbool::TRUE) == literal.sign())
    }
}
