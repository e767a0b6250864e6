//! The SAT solver, with `and` and `or`, and a budget in steps so that every machine gives the same
//! answer.

use std::cell::Cell;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::{OverBudget, Proof};

/// The budget for one rule, which comes to well under a second. A decision of the solver and a
/// literal of a clause cost one step each.
const MAX_STEPS: u64 = 12_000_000;
const STEPS_PER_CONFLICT: usize = 400;
const STEPS_PER_VARIABLE: usize = 8;
const PROPAGATIONS_PER_STEP: u64 = 4;

/// The steps that have been spent. Clones share one count.
#[derive(Clone, Default)]
pub(super) struct Budget(Rc<Cell<u64>>);

impl Budget {
    /// Counts steps, and fails if they are now too many.
    pub fn spend(&self, steps: usize) -> Proof<()> {
        self.count(steps);
        if self.0.get() > MAX_STEPS {
            return Err(OverBudget);
        }
        Ok(())
    }

    /// Counts steps where the work cannot be broken off. The next `spend` sees any excess.
    fn count(&self, steps: usize) {
        self.0.set(self.0.get().saturating_add(steps as u64));
    }
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, literals: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.count(STEPS_PER_CONFLICT + literals.len());
        }
    }

    fn stop(&self) -> bool {
        self.spend(1).is_err()
    }
}

/// A solver with its clauses so far, and the latest model that it found.
pub(super) struct Sat {
    solver: Solver<Budget>,
    pub budget: Budget,
    /// A literal that is true in every model.
    pub always: Lit,
    /// Kept between clauses, to spare an allocation for each.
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
        self.budget.count(STEPS_PER_VARIABLE);
        Lit::new(self.solver.new_var_default(), true)
    }

    /// Demands that one of the literals holds. Past the budget the clause is dropped, and from then
    /// on `solve` gives no answer.
    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(literals);
        if self.budget.spend(self.buffer.len()).is_ok() {
            self.solver.add_clause_reuse(&mut self.buffer);
        }
    }

    /// Demands that `left` and `right` agree, unless one of `unless` holds.
    pub fn equate(&mut self, unless: &[Lit], left: Lit, right: Lit) {
        self.clause(unless.iter().copied().chain([!left, right]));
        self.clause(unless.iter().copied().chain([left, !right]));
    }

    /// A literal that holds exactly when all the parts do.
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
                let conjunction = self.variable();
                for part in &parts {
                    self.clause([!conjunction, *part]);
                }
                self.clause(parts.iter().map(|part| !*part).chain([conjunction]));
                conjunction
            }
        }
    }

    /// A literal that holds exactly when one of the parts does.
    pub fn or(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(parts.into_iter().map(|part| !part))
    }

    /// Whether there is a model in which the assumptions hold. If so, it becomes the latest model.
    pub fn solve(&mut self, assumptions: &[Lit]) -> Proof<bool> {
        self.budget.spend(assumptions.len())?;
        let propagations_before = self.solver.num_propagations();
        let answer = self.solver.solve_limited(assumptions);
        let propagations = self.solver.num_propagations() - propagations_before;
        self.budget
            .spend((propagations / PROPAGATIONS_PER_STEP) as usize)?;
        if answer == lbool::UNDEF {
            return Err(OverBudget);
        }
        if answer == lbool::TRUE {
            self.solver.get_model().clone_into(&mut self.model);
        }
        Ok(answer == lbool::TRUE)
    }

    /// Solves, then takes on each preference in turn that still leaves a model.
    pub fn solve_preferring(&mut self, required: &[Lit], preferences: &[Lit]) -> Proof<bool> {
        let mut assumptions = required.to_vec();
        if !self.solve(&assumptions)? {
            return Ok(false);
        }
        for preference in preferences {
            assumptions.push(*preference);
            // Running out of steps here only drops the preference: there is a model already.
            if !self.holds(*preference) && self.solve(&assumptions) != Ok(true) {
                assumptions.pop();
            }
        }
        Ok(true)
    }

    /// Whether the literal is true in the latest model.
    pub fn holds(&self, literal: Lit) -> bool {
        let value = self.model.get(literal.var().idx() as usize);
        value.is_some_and(|value| (*value == lbool::TRUE) == literal.sign())
    }
}
