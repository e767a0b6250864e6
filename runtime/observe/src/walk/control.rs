//! Walks lists, pipelines, branches and loops.

use std::rc::Rc;

use super::Walker;
use super::state::{State, without_outputs_from};
use crate::syntax::{Chain, Command, Form, Joint, List, Pipeline, Spelling};
use crate::word::{Extent, Origin, Word};

/// A `for` is walked once for each of its words if, with the loops around it, that is at most so often.
const MAX_UNROLLED_ROUNDS: usize = 32;
/// How often a loop's body is walked to learn what it changes, before all is taken to change.
const MAX_LOOP_ROUNDS: usize = 4;

/// How much had been recorded at some point of the walk.
#[derive(Clone, Copy)]
struct Mark {
    operations: usize,
    postponed: usize,
}

/// What several commands print, one after the other. An unknown one may have ended the run early.
fn concatenated(printed: &[Word]) -> Word {
    let printed: Vec<&Word> = printed.iter().filter(|word| !word.is("")).collect();
    match printed.as_slice() {
        [only] => (*only).clone(),
        all if all.iter().all(|word| word.known().is_some()) => Word::join(printed, ""),
        _ => Word::made_from(printed),
    }
}

/// What commands print of which only some run, or run more than once.
fn some_of(printed: &[Word]) -> Word {
    if printed.iter().all(|word| word.is("")) {
        Word::default()
    } else {
        Word::made_from(printed)
    }
}

impl Walker<'_> {
    pub(super) fn list(&mut self, list: &List) -> Word {
        let mut printed = Vec::new();
        for chain in list {
            printed.push(if chain.in_background {
                let by_chain = self.in_subshell(|this| {
                    this.context.in_background = true;
                    this.chain(chain)
                });
                some_of(&[by_chain])
            } else {
                self.chain(chain)
            });
        }
        concatenated(&printed)
    }

    /// Keeps two states on the way: one for when the last pipeline has succeeded, and one for when it
    /// has failed.
    fn chain(&mut self, chain: &Chain) -> Word {
        let first = self.pipeline(&chain.first);
        if chain.rest.is_empty() && self.folder_if_failed.is_none() {
            return first;
        }
        let mut printed = vec![first];
        let mut failed = self.state_if_failed();
        for (joint, pipeline) in &chain.rest {
            match joint {
                Joint::And => {
                    printed.push(self.pipeline(pipeline));
                    failed.merge(&self.state_if_failed());
                }
                Joint::Or => {
                    let succeeded = std::mem::replace(&mut self.state, failed);
                    printed.push(self.pipeline(pipeline));
                    failed = self.state_if_failed();
                    self.state.merge(&succeeded);
                }
            }
        }
        self.state.merge(&failed);
        some_of(&printed)
    }

    fn state_if_failed(&mut self) -> State {
        let mut state = self.saved_state();
        if let Some(folder) = self.folder_if_failed.take() {
            state.lose_folder();
            state.folder = folder;
        }
        state
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Word {
        let printed = match pipeline.commands.as_slice() {
            [] => Word::default(),
            [only] => self.command(only),
            [earlier @ .., last] => self.inside(|this| {
                for command in earlier {
                    let printed = this.in_subshell(|this| this.command(command));
                    this.context.input = Some(Rc::new(printed));
                }
                // Some shells run the last command of a pipeline in the shell itself.
                this.perhaps(|this| this.command(last))
            }),
        };
        let status_tells_of_cd = !pipeline.is_negated && pipeline.commands.len() == 1;
        if !status_tells_of_cd && self.folder_if_failed.take().is_some() {
            self.state.lose_folder();
        }
        printed
    }

    pub(super) fn command(&mut self, command: &Command) -> Word {
        self.inside(|this| {
            this.context.span = command.span.clone();
            if let Form::Simple { assignments, words } = &command.form {
                return this.simple_command(assignments, words, &command.redirections);
            }
            this.redirected(&command.redirections, |this| {
                this.share_input();
                this.compound(&command.form)
            })
        })
    }

    fn compound(&mut self, form: &Form) -> Word {
        match form {
            Form::Simple { assignments, words } => self.simple_command(assignments, words, &[]),
            Form::Group(list) => self.list(list),
            Form::Subshell(list) => self.in_subshell(|this| this.list(list)),
            Form::If {
                branches,
                otherwise,
            } => self.branches(branches, otherwise),
            Form::While { condition, body } => self.repeated(|this| {
                let by_condition = this.list(condition);
                let by_body = this.perhaps(|this| this.list(body));
                some_of(&[by_condition, by_body])
            }),
            Form::For {
                variable,
                items,
                body,
            } => self.for_loop(variable, items, body),
            Form::Select {
                variable,
                items,
                body,
            } => {
                let item = Word::made_from(&self.expand_words(items));
                self.repeated_with(variable, &item, body)
            }
            Form::Case { words, bodies } => {
                self.expand_each(words);
                // A body may fall through to the next, so each starts from what the others may have left.
                let walk_body = |body| self.perhaps(|this| this.list(body));
                some_of(&bodies.iter().map(walk_body).collect::<Vec<_>>())
            }
            Form::Function { name, body } => {
                self.define(name, body);
                Word::default()
            }
            Form::Coprocess(command) => {
                self.in_subshell(|this| {
                    this.context.in_background = true;
                    this.context.input =
                        Some(Rc::new(Word::unknown(Extent::Text, Origin::Anywhere)));
                    this.command(command)
                });
                Word::default()
            }
            Form::Test(words) => {
                self.expand_each(words);
                Word::default()
            }
        }
    }

    /// Walks the commands inside words whose values nothing uses.
    fn expand_each(&mut self, words: &[Spelling]) {
        for word in words {
            self.expand_text(word);
        }
    }

    fn branches(&mut self, branches: &[(List, List)], otherwise: &List) -> Word {
        let mut printed = Vec::new();
        let mut ends = Vec::new();
        for (condition, body) in branches {
            printed.push(self.list(condition));
            let not_taken = self.saved_state();
            printed.push(self.list(body));
            ends.push(std::mem::replace(&mut self.state, not_taken));
        }
        printed.push(self.list(otherwise));
        for end in &ends {
            self.state.merge(end);
        }
        some_of(&printed)
    }

    fn for_loop(&mut self, variable: &str, items: &[Spelling], body: &List) -> Word {
        let items = self.expand_words(items);
        let rounds = self.context.unrolled_rounds * items.len();
        if rounds <= MAX_UNROLLED_ROUNDS && !items.iter().any(Word::splits) {
            self.context.unrolled_rounds = rounds;
            if let Some(printed) = self.unrolled(variable, &items, body) {
                return printed;
            }
        }
        let item = match items.as_slice() {
            [glob] if !glob.splits_freely() => glob.as_one_word(),
            _ => Word::made_from(&items),
        };
        self.repeated_with(variable, &item, body)
    }

    /// Walks the body once for each item. If it has a `break` or a `continue`, as a loop of retries
    /// does, it is not known for which items it runs. All is then taken back, and the result is `None`.
    fn unrolled(&mut self, variable: &str, items: &[Word], body: &List) -> Option<Word> {
        let before = self.saved_state();
        let mark = self.mark();
        let jumped_before = self.jumped.take();
        let mut printed = Vec::new();
        for item in items {
            self.assign(variable, vec![item.clone()]);
            printed.push(self.list(body));
        }
        if std::mem::replace(&mut self.jumped, jumped_before).is_none() {
            return Some(some_of(&printed));
        }
        self.state = before;
        self.take_back(mark);
        None
    }

    fn mark(&self) -> Mark {
        Mark {
            operations: self.observation.operations.len(),
            postponed: self.postponed.len(),
        }
    }

    /// Throws away what has been recorded since `mark`.
    fn take_back(&mut self, mark: Mark) {
        self.observation.operations.truncate(mark.operations);
        self.postponed.truncate(mark.postponed);
        self.listings.split_off(&mark.operations);
        self.state.forget_operations_from(mark.operations);
        self.written
            .values_mut()
            .for_each(|content| *content = without_outputs_from(content, mark.operations));
    }

    fn repeated_with(&mut self, variable: &str, item: &Word, body: &List) -> Word {
        self.repeated(|this| {
            this.assign(variable, vec![item.clone()]);
            this.list(body)
        })
    }

    /// Walks what may run any number of times. A round may change what the next one sees, so it is
    /// walked again from a wider state until that state holds for every round.
    pub(super) fn repeated(&mut self, round: impl Fn(&mut Self) -> Word) -> Word {
        let jumped_before = self.jumped.take();
        let mark = self.mark();
        let mut rounds = 0;
        let printed = loop {
            rounds += 1;
            let before = self.saved_state();
            let printed = self.inside(|this| {
                this.context.in_loop = true;
                round(this)
            });
            self.rejoin_jumps();
            let is_unchanged = before.variables == self.state.variables;
            let is_stable = before.covers(&self.state) && (is_unchanged || rounds > 1);
            self.state.merge(&before);
            if is_stable || rounds > MAX_LOOP_ROUNDS || self.observation.exceeds_limits {
                break printed;
            }
            if rounds == MAX_LOOP_ROUNDS {
                self.state.tracks_nothing = true;
                self.state.lose_folder();
            }
            self.take_back(mark);
            self.jumped = None;
        };
        self.keep_jumps(jumped_before);
        some_of(&[printed])
    }

    /// Notes the state at a `break`, `continue` or `return`.
    pub(super) fn jump(&mut self) {
        let state = self.saved_state();
        self.keep_jumps(Some(state));
    }

    fn keep_jumps(&mut self, more: Option<State>) {
        match (&mut self.jumped, more) {
            (Some(jumped), Some(more)) => jumped.merge(&more),
            (None, more) => self.jumped = more,
            (Some(_), None) => {}
        }
    }

    /// A jump may have come here, past the commands after it.
    pub(super) fn rejoin_jumps(&mut self) {
        self.spend(self.state.size());
        if let Some(jumped) = &self.jumped {
            self.state.merge(jumped);
        }
    }
}
