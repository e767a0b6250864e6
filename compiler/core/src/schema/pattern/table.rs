//! Runs the automata of a pattern's requirements side by side, and writes the result as one table.
//! `skillguard_core::pattern` describes its form.

use std::collections::HashMap;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use skillguard_core::pattern::{
    ACCEPTING, OFFSET_DIGITS, REJECTING, TRANSITION_LENGTH, Transition,
};

use super::syntax::Requirement;

/// A pattern whose table would be longer is not compiled.
const MAX_TABLE_BYTES: usize = 256 << 10;
/// Nor is one whose automata take more memory than this to make.
const MAX_AUTOMATON_BYTES: usize = 2 << 20;
const MAX_REQUIREMENTS: usize = 8;

/// The automaton that searches a string for one requirement's expression.
struct Search {
    automaton: dense::DFA<Vec<u32>>,
    must_match: bool,
}

/// How far one search has got.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Progress {
    At(StateID),
    /// The requirement is met, whatever follows.
    Met,
}

impl Search {
    fn new(requirement: &Requirement) -> Option<Search> {
        let limit = Some(MAX_AUTOMATON_BYTES);
        let config = dense::Config::new()
            .start_kind(StartKind::Unanchored)
            .accelerate(false)
            .dfa_size_limit(limit)
            .determinize_size_limit(limit);
        let automaton = dense::Builder::new()
            .configure(config)
            .thompson(thompson::Config::new().nfa_size_limit(limit))
            .build(&requirement.expression);
        Some(Search {
            automaton: automaton.ok()?,
            must_match: requirement.must_match,
        })
    }

    fn start(&self) -> Option<Progress> {
        let state = self.automaton.start_state(&start::Config::new());
        Some(Progress::At(state.ok()?))
    }

    /// `None` if the requirement can no longer be met.
    fn after(&self, progress: Progress, byte: u8) -> Option<Progress> {
        let Progress::At(state) = progress else {
            return Some(Progress::Met);
        };
        let next = self.automaton.next_state(state, byte);
        let is_match = self.automaton.is_match_state(next);
        if is_match || self.automaton.is_dead_state(next) {
            return (is_match == self.must_match).then_some(Progress::Met);
        }
        Some(Progress::At(next))
    }

    fn is_met_at_the_end(&self, progress: Progress) -> bool {
        let Progress::At(state) = progress else {
            return true;
        };
        let last = self.automaton.next_eoi_state(state);
        self.automaton.is_match_state(last) == self.must_match
    }
}

/// A row of the table. The targets of its transitions are numbers of rows, and not yet offsets.
struct Row {
    is_accepting: bool,
    transitions: Vec<Transition>,
}

/// Finds the states that the searches can be in together.
struct Product {
    searches: Vec<Search>,
    /// The progress of each search, for each row that has been reached.
    states: Vec<Vec<Progress>>,
    row_numbers: HashMap<Vec<Progress>, usize>,
}

impl Product {
    fn row_number(&mut self, state: Vec<Progress>) -> usize {
        *self.row_numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() - 1
        })
    }

    fn row(&mut self, number: usize) -> Row {
        let state = self.states[number].clone();
        let mut transitions: Vec<Transition> = Vec::new();
        let mut previous = None;
        for byte in 0..=u8::MAX {
            let searches = self.searches.iter().zip(&state);
            let next: Option<Vec<_>> = searches
                .map(|(search, progress)| search.after(*progress, byte))
                .collect();
            match (&next, transitions.last_mut()) {
                (None, _) => {}
                (Some(_), Some(last)) if next == previous => last.high = byte,
                (Some(next), _) => transitions.push(Transition {
                    low: byte,
                    high: byte,
                    target: self.row_number(next.clone()),
                }),
            }
            previous = next;
        }
        let mut searches = self.searches.iter().zip(state);
        Row {
            is_accepting: searches.all(|(search, progress)| search.is_met_at_the_end(progress)),
            transitions,
        }
    }
}

/// The table that accepts the strings which meet every requirement, unless it is too large.
pub(super) fn of(requirements: &[Requirement]) -> Option<String> {
    if requirements.len() > MAX_REQUIREMENTS {
        return None;
    }
    let searches: Vec<_> = requirements
        .iter()
        .map(Search::new)
        .collect::<Option<_>>()?;
    let start = searches.iter().map(Search::start).collect::<Option<_>>()?;
    let mut product = Product {
        searches,
        states: Vec::new(),
        row_numbers: HashMap::new(),
    };
    product.row_number(start);

    let mut rows = Vec::new();
    let mut offsets = Vec::new();
    let mut length = 0;
    while rows.len() < product.states.len() {
        let row = product.row(rows.len());
        offsets.push(length);
        length += 1 + row.transitions.len() * TRANSITION_LENGTH;
        if length > MAX_TABLE_BYTES {
            return None;
        }
        rows.push(row);
    }
    Some(written(&rows, &offsets))
}

fn written(rows: &[Row], offsets: &[usize]) -> String {
    let mut table = String::new();
    for row in rows {
        let mark = if row.is_accepting {
            ACCEPTING
        } else {
            REJECTING
        };
        table.push(char::from(mark));
        for Transition { low, high, target } in &row.transitions {
            let offset = offsets[*target];
            table += &format!("{low:02x}{high:02x}{offset:0OFFSET_DIGITS$x}");
        }
    }
    table
}
