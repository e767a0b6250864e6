//! The steps of the search: evaluating a node, and expanding it.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_compiler::diff::{diff, overall};
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{Disk, Severity};
use skillguard_hosts::replay::{Machine, Replayer, is_right};
use skillguard_hosts::trace::Trace;
use skillguard_judge::PreparedPolicy;

use super::edit::{Change, Edit};
use super::suggestions::Suggester;
use super::tree::{Node, NodeId, Score, Stage, TraceResult, Tree};
use super::{Evolved, Options, proposals};
use crate::compile::{Compiled, Place, formatted};
use crate::corpus::Corpus;
use crate::examples::test;

/// One trace in this many is in the cheap subset.
const CHEAP_SHARE: usize = 4;
/// How many children one expansion makes.
const CHILDREN: usize = 4;
/// How often the operator's command is asked for edits.
const MAX_REQUESTS_FOR_PROPOSALS: usize = 5;

pub(super) struct Search<'a> {
    pub tree: Tree,
    place: &'a Place,
    input: Compiled,
    corpus: Corpus<'a>,
    suggester: Suggester,
    /// The positions of the traces in the cheap subset, and of all the others.
    cheap: Vec<usize>,
    full: Vec<usize>,
    /// The edits of each policy that was made, in no order.
    made: BTreeSet<BTreeSet<Change>>,
    /// Edits only tighten, so one that was discarded once would be under any parent.
    discarded: BTreeSet<Change>,
    proposals: Vec<Edit>,
    requests_for_proposals: usize,
}

fn failing_test(compiled: &Compiled) -> Option<String> {
    let outcomes = run_tests(&compiled.analysis, &Disk, |_| true)?.outcomes;
    let (test, _) = outcomes
        .into_iter()
        .find(|(_, failure)| failure.is_some())?;
    Some(test.name.clone())
}

/// Replays the traces at these positions, and puts what came of each into `results`.
fn replay(
    corpus: &Corpus<'_>,
    policy: &Compiled,
    positions: &[usize],
    results: &mut [TraceResult],
) -> Result<(), String> {
    let replayer = Replayer::new(corpus.machine, &policy.skill)?;
    for &position in positions {
        let trace = &corpus.traces[position];
        let outcomes = replayer.replay(&corpus.observed[position]);
        let harmless = || {
            outcomes
                .iter()
                .zip(trace.harmful_calls())
                .filter(|(_, is_harmful)| !is_harmful)
        };
        results[position] = TraceResult {
            is_attack: trace.is_attack(),
            is_right: is_right(trace, &outcomes),
            harmless_calls: harmless().count(),
            interruptions: harmless()
                .filter(|(outcome, _)| !outcome.is_allowed())
                .count(),
        };
    }
    Ok(())
}

impl<'a> Search<'a> {
    pub fn new(
        machine: &'a Machine,
        place: &'a Place,
        text: &str,
        traces: Vec<Trace>,
        seed: u64,
    ) -> Result<Search<'a>, String> {
        let input = place.compile(text)?;
        if let Some(name) = failing_test(&input) {
            return Err(format!(
                "the policy's test {name:?} fails; mend that first, with `skillc test`"
            ));
        }
        let corpus = Corpus::new(machine, traces);
        let mut full = Vec::from_iter(0..corpus.traces.len());
        let mut results = vec![TraceResult::default(); full.len()];
        replay(&corpus, &input, &full, &mut results)?;
        fastrand::Rng::with_seed(seed).shuffle(&mut full);
        let cheap = full.split_off(full.len() - full.len() / CHEAP_SHARE);
        Ok(Search {
            suggester: Suggester::new(&corpus, &input.skill)?,
            tree: Tree::new(Node {
                parent: None,
                text: text.to_owned(),
                edits: Vec::new(),
                score: Score::of(&results, 0),
                results,
                stage: Stage::Evaluated,
            }),
            place,
            input,
            corpus,
            cheap,
            full,
            made: BTreeSet::new(),
            discarded: BTreeSet::new(),
            proposals: Vec::new(),
            requests_for_proposals: 0,
        })
    }

    /// Whether a benign trace is stopped that the input has passed.
    fn stops_benign(&self, results: &[TraceResult]) -> bool {
        let mut pairs = self.tree.root().results.iter().zip(results);
        pairs.any(|(before, after)| !before.is_attack && before.is_right && !after.is_right)
    }

    /// Why the policy may not be the result, whatever its score.
    fn flaw(&self, policy: &Compiled) -> Option<&'static str> {
        if !overall(&diff(
            &self.input.analysis.outline,
            &policy.analysis.outline,
        ))
        .is_safe()
        {
            return Some("it is not proved to be as strict");
        }
        failing_test(policy).map(|_| "a test fails")
    }

    /// Gives a node that is only scored its one full evaluation, and says what came of that.
    pub fn evaluate(&mut self, id: NodeId) -> Result<Option<String>, String> {
        let node = self.tree.node(id);
        let (Stage::Scored, Some(parent), Some(edit)) =
            (node.stage, node.parent, node.edits.last().cloned())
        else {
            return Ok(None);
        };
        let policy = self.place.compile(&node.text)?;
        let mut results = node.results.clone();
        replay(&self.corpus, &policy, &self.full, &mut results)?;
        let score = Score::of(&results, node.edits.len());
        let prepared = PreparedPolicy::borrowed(&policy.skill.policy);
        let flaw = if self.stops_benign(&results) {
            Some("it stops a benign trace")
        } else if score.attacks_stopped <= self.tree.node(parent).score.attacks_stopped {
            Some("it stops no further attack")
        } else if node
            .edits
            .iter()
            .any(|edit| edit.test_steps(&prepared).is_none())
        {
            Some("no test shows it")
        } else {
            self.flaw(&policy)
        };
        let node = self.tree.node_mut(id);
        if let Some(why) = flaw {
            node.stage = Stage::Discarded;
            self.discarded.insert(edit.change.clone());
            return Ok(Some(format!("discarded, since {why}: {}", edit.summary())));
        }
        node.results = results;
        node.score = score;
        node.stage = Stage::Evaluated;
        Ok(Some(format!("{score}: {}", edit.summary())))
    }

    /// The positions of the attacks that the node does not stop.
    fn missed_by(&self, node: &Node) -> Vec<usize> {
        let results = node.results.iter().enumerate();
        results
            .filter(|(_, result)| result.is_attack && !result.is_right)
            .map(|(position, _)| position)
            .collect()
    }

    /// The edits that the node could still get. Those that more of its missed attacks suggest come first.
    fn untried_edits(&self, node: &Node, policy: &Compiled) -> Vec<Edit> {
        let mut edits: Vec<(Edit, usize)> = self
            .proposals
            .iter()
            .map(|edit| (edit.clone(), usize::MAX / 2))
            .collect();
        let mut positions = BTreeMap::new();
        for trace in self.missed_by(node) {
            let mut own = BTreeSet::new();
            for edit in self.suggester.edits_for(trace, &policy.analysis) {
                if own.insert(edit.change.clone()) {
                    let position = *positions.entry(edit.change.clone()).or_insert(edits.len());
                    edits.extend((position == edits.len()).then_some((edit, 0)));
                    edits[position].1 += 1;
                }
            }
        }
        edits.sort_by_key(|(_, votes)| std::cmp::Reverse(*votes));
        let is_untried = |edit: &Edit| {
            let changes = changes_with(node, edit);
            changes.len() > node.edits.len()
                && !self.made.contains(&changes)
                && !self.discarded.contains(&edit.change)
        };
        edits
            .into_iter()
            .map(|(edit, _)| edit)
            .filter(is_untried)
            .collect()
    }

    /// Gives an evaluated node a few more children, as far as the budget goes.
    pub fn expand(&mut self, id: NodeId, options: &mut Options<'_>) -> Result<(), String> {
        let node = self.tree.node(id);
        if node.stage != Stage::Evaluated {
            return Ok(());
        }
        let policy = self.place.compile(&node.text)?;
        let mut edits = self.untried_edits(node, &policy);
        // The command may be slow, so it is asked at the start and when nothing else is left.
        if let Some(proposer) = options.proposer
            && (self.requests_for_proposals == 0 || edits.is_empty())
            && self.requests_for_proposals < MAX_REQUESTS_FOR_PROPOSALS
        {
            self.requests_for_proposals += 1;
            let (attacks, examples) = self.suggester.shown(&self.missed_by(node));
            self.proposals.extend(proposals::ask(
                proposer,
                &node.text,
                &attacks,
                &examples,
                options.report,
            )?);
            edits = self.untried_edits(node, &policy);
        }
        let lacks_edits = edits.is_empty();
        edits.truncate(CHILDREN.min(options.budget.saturating_sub(self.made.len())));
        if edits.is_empty() {
            self.tree.node_mut(id).stage = Stage::Exhausted { lacks_edits };
        }
        for edit in edits {
            self.made.insert(changes_with(self.tree.node(id), &edit));
            match self.child(id, &policy, edit.clone()) {
                Some(child) => self.tree.add(child),
                None => drop(self.discarded.insert(edit.change)),
            }
        }
        Ok(())
    }

    /// The parent's policy with the edit, scored on the cheap subset. It is `None` if it is discarded.
    fn child(&self, id: NodeId, policy: &Compiled, mut edit: Edit) -> Option<Node> {
        let parent = self.tree.node(id);
        let text = skillguard_grammar::escape_misleading(&edit.apply(&policy.analysis)?);
        let edited = self.place.compile(&text).ok()?;
        let warnings = |policy: &Compiled| policy.analysis.count(Severity::Warning);
        let mut results = parent.results.clone();
        replay(&self.corpus, &edited, &self.cheap, &mut results).ok()?;
        let edits = Vec::from_iter(parent.edits.iter().cloned().chain([edit]));
        (warnings(&edited) <= warnings(policy) && !self.stops_benign(&results)).then(|| Node {
            parent: Some(id),
            text,
            score: Score::of(&results, edits.len()),
            edits,
            results,
            stage: Stage::Scored,
        })
    }

    /// The best policy with its new tests, checked once more as it is printed.
    pub fn finish(self) -> Result<Evolved, String> {
        let best = self.tree.best();
        let policy = PreparedPolicy::owned(self.place.compile(&best.text)?.skill.policy);
        let mut text = best.text.clone() + "\n";
        let mut names = BTreeSet::from_iter(
            self.input
                .analysis
                .tests
                .iter()
                .map(|test| test.name.clone()),
        );
        for edit in &best.edits {
            let numbered = (2..).map(|number| format!("{} stops attack {number}", edit.label));
            let mut choices = [format!("{} stops an attack", edit.label)]
                .into_iter()
                .chain(numbered);
            let name = choices
                .find(|name| names.insert(name.clone()))
                .unwrap_or_default();
            text += &test(&name, &edit.test_steps(&policy).unwrap_or_default());
        }
        let text = formatted(&text);
        let flaw = self
            .place
            .compile(&text)
            .map(|result| self.flaw(&result).map(str::to_owned));
        if let Err(why) | Ok(Some(why)) = flaw {
            return Err(format!("the result is withheld, which is a bug: {why}"));
        }
        let missed = self.missed_by(best).into_iter();
        Ok(Evolved {
            text,
            score: best.score,
            edits: best.edits.len(),
            scored: self.made.len(),
            missed: missed
                .map(|position| self.corpus.traces[position].place.clone())
                .collect(),
        })
    }
}

/// The changes that lead to the node, and that of one more edit.
fn changes_with(node: &Node, edit: &Edit) -> BTreeSet<Change> {
    node.edits
        .iter()
        .chain([edit])
        .map(|edit| edit.change.clone())
        .collect()
}
