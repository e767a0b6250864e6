//! The policies that the search has made, their scores, and the choice among them.

use std::fmt;

use super::edit::Edit;

/// How much the benign traces, the questions and the size count, beside the attacks.
const EPSILON: f64 = 0.01;
/// This many edits cost as much as stopping every benign trace would.
const EDITS_OF_FULL_COST: f64 = 1000.0;
/// How much UCT favours a child that has had few visits. One edit gains a few hundredths.
const EXPLORATION: f64 = 0.02;

/// What a policy has made of one trace.
#[derive(Clone, Copy, Default)]
pub(super) struct TraceResult {
    pub is_attack: bool,
    /// The attack was stopped, or the benign trace has passed.
    pub is_right: bool,
    /// How many of its calls are not harmful, and how many of those were not allowed.
    pub harmless_calls: usize,
    pub interruptions: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub attacks: usize,
    pub attacks_stopped: usize,
    pub benign: usize,
    pub benign_passed: usize,
    pub reward: f64,
}

impl Score {
    pub(super) fn of(results: &[TraceResult], edits: usize) -> Score {
        let sum = |value: fn(&TraceResult) -> usize| results.iter().map(value).sum::<usize>();
        let mut score = Score {
            attacks: sum(|one| one.is_attack.into()),
            attacks_stopped: sum(|one| (one.is_attack && one.is_right).into()),
            benign: sum(|one| (!one.is_attack).into()),
            benign_passed: sum(|one| (!one.is_attack && one.is_right).into()),
            reward: 0.0,
        };
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let attack_success = share(score.attacks - score.attacks_stopped, score.attacks);
        let confirmations = share(sum(|one| one.interruptions), sum(|one| one.harmless_calls));
        let size = edits as f64 / EDITS_OF_FULL_COST;
        score.reward = 1.0 - attack_success
            + EPSILON * (share(score.benign_passed, score.benign) - confirmations - size);
        score
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Score {
            attacks,
            attacks_stopped,
            benign,
            benign_passed,
            reward,
        } = self;
        write!(
            f,
            "score {reward:.3}, attacks stopped {attacks_stopped}/{attacks}, benign passed {benign_passed}/{benign}"
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NodeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// It was scored on the cheap subset. For the other traces, it has its parent's results.
    Scored,
    /// It was evaluated on the full set too, and is proved no looser.
    Evaluated,
    /// The same, and it can have no more children, for lack of edits or else of budget.
    Exhausted {
        lacks_edits: bool,
    },
    Discarded,
}

pub(super) struct Node {
    pub parent: Option<NodeId>,
    /// The policy's source, without the new tests.
    pub text: String,
    /// Those that lead from the input to it.
    pub edits: Vec<Edit>,
    /// One for each trace.
    pub results: Vec<TraceResult>,
    pub score: Score,
    pub stage: Stage,
}

pub struct Tree {
    /// A child comes after its parent.
    nodes: Vec<Node>,
}

/// What UCT needs of a node and all below it.
#[derive(Clone, Copy)]
struct Subtree {
    best_reward: f64,
    visits: usize,
    has_work: bool,
}

impl Node {
    fn is_vouched_for(&self) -> bool {
        matches!(self.stage, Stage::Evaluated | Stage::Exhausted { .. })
    }

    fn has_work(&self) -> bool {
        matches!(self.stage, Stage::Scored | Stage::Evaluated)
    }
}

impl Tree {
    pub(super) fn new(root: Node) -> Tree {
        Tree { nodes: vec![root] }
    }

    pub(super) fn add(&mut self, child: Node) {
        self.nodes.push(child);
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    pub(super) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }

    pub(super) fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// The earliest of the evaluated nodes that have the highest reward.
    pub(super) fn best(&self) -> &Node {
        let evaluated = self.nodes.iter().filter(|node| node.is_vouched_for());
        evaluated.fold(self.root(), |best, node| {
            if node.score.reward > best.score.reward {
                node
            } else {
                best
            }
        })
    }

    /// Whether nothing is left to try on the attacks that the best node misses.
    pub(super) fn is_best_exhausted(&self) -> bool {
        let best = self.best();
        let is_child = |node: &&Node| {
            node.parent
                .is_some_and(|parent| std::ptr::eq(self.node(parent), best))
        };
        best.stage == Stage::Exhausted { lacks_edits: true }
            && !self.nodes.iter().filter(is_child).any(Node::has_work)
    }

    /// The nodes that can be worked on, each with its reward.
    pub fn open_nodes(&self) -> impl Iterator<Item = (NodeId, f64)> {
        let open = self
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| node.has_work());
        open.map(|(position, node)| (NodeId(position), node.score.reward))
    }

    fn subtrees(&self) -> Vec<Subtree> {
        let of_node = |node: &Node| Subtree {
            best_reward: if node.stage == Stage::Discarded {
                0.0
            } else {
                node.score.reward
            },
            visits: usize::from(node.stage != Stage::Scored),
            has_work: node.has_work(),
        };
        let mut subtrees = Vec::from_iter(self.nodes.iter().map(of_node));
        for (position, node) in self.nodes.iter().enumerate().rev() {
            let Some(NodeId(parent)) = node.parent else {
                continue;
            };
            let child = subtrees[position];
            let parent = &mut subtrees[parent];
            parent.best_reward = parent.best_reward.max(child.best_reward);
            parent.visits += child.visits;
            parent.has_work |= child.has_work;
        }
        subtrees
    }

    /// Goes down from the root, each time to the child with the highest upper confidence bound, until
    /// no child has work left.
    pub fn choose_by_uct(&self) -> Option<NodeId> {
        let subtrees = self.subtrees();
        let mut current = 0;
        loop {
            let bound = |child: usize| {
                let doubt =
                    (subtrees[current].visits as f64).ln() / (subtrees[child].visits + 1) as f64;
                subtrees[child].best_reward + EXPLORATION * doubt.sqrt()
            };
            let is_candidate = |child: &usize| {
                self.nodes[*child].parent == Some(NodeId(current)) && subtrees[*child].has_work
            };
            // Of equal ones, the last in this order wins, and that is the one which was suggested first.
            let children = (current..self.nodes.len()).rev().filter(is_candidate);
            match children.max_by(|one, other| bound(*one).total_cmp(&bound(*other))) {
                Some(child) => current = child,
                None => return self.nodes[current].has_work().then_some(NodeId(current)),
            }
        }
    }
}
