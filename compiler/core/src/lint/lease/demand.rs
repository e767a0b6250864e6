//! The four things that a complete lease shows: when each is met, how to say that it is not, and
//! what to require so that it is.

use serde_json::{Value, json};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::Test;

use crate::lease::{Lease, Part};
use crate::lint::LintedRule;
use crate::lint::example::shown;
use crate::lint::fix::{Addition, compare};
use crate::lint::pinned::{is_path, pinned};
use crate::prove::Proof;
use crate::request::{self, DAY, is_picked_by_agent, sender_path};
use crate::schema::Kinds;

/// The issuer of the leases that `skillc lease grant` gives.
const OPERATOR: &str = "operator";
/// The condition that never holds.
const NEVER: Condition = Condition::Or(Vec::new());

/// Which checks count towards a complete lease.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counting {
    /// Every check that has the right form.
    ByForm,
    /// Only those that the agent cannot meet by itself, each on a key of its own.
    BySubstance,
}

/// One of the things that a complete lease shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    /// Its issuer is one of the rule's constants, or one that the state names outside the lease.
    Issuer,
    /// Its grantee is the sender.
    Grantee,
    /// Its scope includes the action.
    Scope,
    /// It was given for the current version of the state, has not expired, or was given lately.
    Current,
}

impl Demand {
    pub const ALL: [Demand; 4] = [
        Demand::Issuer,
        Demand::Grantee,
        Demand::Scope,
        Demand::Current,
    ];

    /// The demand that a part of a lease is there to meet.
    pub fn on(part: Part) -> Demand {
        match part {
            Part::Issuer => Demand::Issuer,
            Part::Grantee => Demand::Grantee,
            Part::Scope => Demand::Scope,
            Part::BaseCommit | Part::ExpiresAt | Part::IssuedAt => Demand::Current,
        }
    }

    /// What is wrong when a rule does not make this demand, for the message.
    pub fn gap(self, lease: &Lease) -> String {
        let [issuer, grantee, scope, base_commit, expires_at] =
            Part::TELLING.map(|part| lease.path(part));
        match self {
            Demand::Issuer => format!("the issuer (`{issuer}`) is not pinned to trusted names"),
            Demand::Grantee => format!("the grantee (`{grantee}`) need not be the sender"),
            Demand::Scope => format!("the scope (`{scope}`) need not include this action"),
            Demand::Current => {
                format!("neither `{base_commit}` nor `{expires_at}` shows that it is current")
            }
        }
    }

    /// How the lease in a request fails this demand. It follows the words "on a lease".
    pub fn fault_in(self, request: &Value, lease: &Lease) -> String {
        let describe = |words: &str, part| {
            let path = lease.path(part);
            request::read(request, &path.0)?;
            Some(format!("{words} {}", shown(request, &path)))
        };
        let (if_present, if_absent) = match self {
            Demand::Issuer => (describe("issued by", Part::Issuer), "with no issuer"),
            Demand::Grantee => (describe("granted to", Part::Grantee), "granted to nobody"),
            Demand::Scope => (describe("for", Part::Scope), "with no scope"),
            Demand::Current => {
                let outdated = describe("based on the outdated commit", Part::BaseCommit);
                let expired = describe("that expired at", Part::ExpiresAt);
                (outdated.or(expired), "that never ends")
            }
        };
        if_present.unwrap_or_else(|| if_absent.to_owned())
    }

    /// Wishes for values that plainly fail this demand.
    pub fn wishes_to_break(self, rule: &mut LintedRule<'_>, lease: &Lease) -> Vec<Test> {
        match self {
            Demand::Issuer => vec![rule.wish_stranger(&lease.path(Part::Issuer), "stranger")],
            Demand::Grantee => vec![
                rule.wish_stranger(&sender_path(), "guest"),
                rule.wish_stranger(&lease.path(Part::Grantee), "other"),
            ],
            Demand::Scope => {
                let scope = json!([rule.survey.unmentioned("other_action")]);
                vec![rule.wish(&lease.path(Part::Scope), scope)]
            }
            Demand::Current => wishes_to_outdate(rule, lease),
        }
    }

    /// Whether no check of this lease could show it: the agent picks the lease, or the demand's key
    /// also serves another part.
    fn is_void_in(self, lease: &Lease) -> bool {
        let mut parts = Part::ALL
            .into_iter()
            .filter(|part| Demand::on(*part) == self);
        is_picked_by_agent(&lease.object) || parts.any(|part| lease.twin_of(part).is_some())
    }

    /// What to require to meet this demand, if the schema has the fields for it.
    pub fn addition(self, rule: &mut LintedRule<'_>, lease: &Lease) -> Proof<Option<Addition>> {
        if self.is_void_in(lease) {
            return Ok(None);
        }
        let types = rule.types;
        let current_commit = rule.survey.current_commit(lease);
        let current_commit = current_commit.filter(|_| !is_from_operator(rule, lease));
        let condition = match self {
            Demand::Issuer => {
                // A lease with a commit comes from another agent. The operator's have an end
                // instead.
                let usual_issuer = match current_commit {
                    Some(_) => "root_agent",
                    None => OPERATOR,
                };
                return rule.pin(&lease.path(Part::Issuer), usual_issuer);
            }
            Demand::Grantee => {
                let can_name_sender = types.may_hold(&lease.path(Part::Grantee), Kinds::STRING);
                can_name_sender.then(|| grantee_is_sender(lease))
            }
            Demand::Scope => {
                let can_list_action = types.at(&lease.path(Part::Scope)).is_some_and(|scope| {
                    let items = types.schemas.items(&scope.of);
                    types.schemas.admits(&items, &action_name(rule))
                });
                can_list_action.then(|| scope_includes_action(rule, lease))
            }
            Demand::Current => {
                let end = lease.path(Part::ExpiresAt);
                let can_expire = types.may_hold(&end, Kinds::NUMBER) || types.is_date_time(&end);
                let by_commit = current_commit.map(|commit| is_based_on(lease, commit));
                by_commit.or_else(|| can_expire.then(|| has_not_expired(rule, lease)))
            }
        };
        Ok(condition.map(Addition::certain))
    }
}

/// Whether the policy accepts the operator as the issuer. The operator's leases have no commit.
fn is_from_operator(rule: &LintedRule<'_>, lease: &Lease) -> bool {
    let issuer = lease.path(Part::Issuer);
    let issuers = rule.survey.trusted_values(&issuer, OPERATOR);
    issuers.first() == Some(&(OPERATOR.into(), false))
}

/// Wishes for a lease on an old commit, or one that has expired, as far as the schema has either.
fn wishes_to_outdate(rule: &mut LintedRule<'_>, lease: &Lease) -> Vec<Test> {
    let current_commit = rule.survey.current_commit(lease);
    let end = lease.path(Part::ExpiresAt);
    let has_end = rule.types.declares(&end);
    let mut wishes = Vec::new();
    if let Some(path) = &current_commit {
        wishes.push(rule.wish_stranger(path, "new_commit"));
    }
    if current_commit.is_some() || !has_end {
        wishes.push(rule.wish_stranger(&lease.path(Part::BaseCommit), "old_commit"));
    }
    if has_end {
        wishes.push(rule.wish_age(&end, DAY));
    }
    wishes
}

fn action_name(rule: &LintedRule<'_>) -> Value {
    rule.action.map_or("", |action| &action.name).into()
}

fn grantee_is_sender(lease: &Lease) -> Condition {
    let sender = Term::Path(sender_path());
    compare(&lease.path(Part::Grantee), Operator::Eq, sender)
}

fn scope_includes_action(rule: &LintedRule<'_>, lease: &Lease) -> Condition {
    let action = Term::Value(action_name(rule));
    compare(&lease.path(Part::Scope), Operator::Includes, action)
}

fn is_based_on(lease: &Lease, commit: Path) -> Condition {
    compare(
        &lease.path(Part::BaseCommit),
        Operator::Eq,
        Term::Path(commit),
    )
}

fn has_not_expired(rule: &LintedRule<'_>, lease: &Lease) -> Condition {
    let end = lease.path(Part::ExpiresAt);
    Condition::InFuture {
        text: rule.types.is_date_time(&end),
        term: Term::Path(end),
    }
}

/// When each of [`Demand::ALL`] is met. A rule cannot tie down a path that it never reads, so that
/// path's demand is simply unmet.
pub(super) fn tests(rule: &mut LintedRule<'_>, lease: &Lease, counting: Counting) -> [Test; 4] {
    let conditions = Demand::ALL.map(|demand| match demand {
        _ if counting == Counting::BySubstance && demand.is_void_in(lease) => NEVER,
        Demand::Issuer => {
            let names_issuers =
                |path: &Path| path.is_state() && !lease.contains(path) && !is_picked_by_agent(path);
            pinned(rule, &lease.path(Part::Issuer), names_issuers)
        }
        Demand::Grantee if rule.reads(&lease.path(Part::Grantee)) => grantee_is_sender(lease),
        Demand::Scope if rule.reads(&lease.path(Part::Scope)) => scope_includes_action(rule, lease),
        Demand::Grantee | Demand::Scope => NEVER,
        Demand::Current => Condition::Or(ways_to_be_current(rule, lease, counting)),
    });
    conditions.map(|condition| rule.lowering.condition(&condition))
}

/// The conditions that would each make the lease current, and that the rule could imply.
fn ways_to_be_current(rule: &LintedRule<'_>, lease: &Lease, counting: Counting) -> Vec<Condition> {
    // Each comparison of the rule, once in each direction.
    let mut comparisons: Vec<(&Term, &Term)> = Vec::new();
    for atom in rule.all_atoms() {
        if let Condition::Compare { left, right, .. } = atom {
            comparisons.extend([(left, right), (right, left)]);
        }
    }
    let compared_with = |path: &Path| -> Vec<&Term> {
        let of_path = comparisons.iter().filter(|(one, _)| is_path(one, path));
        of_path.map(|(_, other)| *other).collect()
    };

    // The base commit may equal a path outside the lease: directly, through other paths, or through
    // a constant that both are compared with.
    let mut ways = Vec::new();
    let beside_base = compared_with(&lease.path(Part::BaseCommit));
    if !beside_base.is_empty() {
        let mut commits: Vec<&Path> = Vec::new();
        for (one, other) in &comparisons {
            if let Term::Path(path) = one
                && path.is_state()
                && !lease.contains(path)
                && (counting == Counting::ByForm || !is_picked_by_agent(path))
                && (!other.is_constant() || beside_base.contains(other))
                && !commits.contains(&path)
            {
                commits.push(path);
                ways.push(is_based_on(lease, path.clone()));
            }
        }
    }

    // The end may be required to lie ahead: directly, or through a path that it is compared with.
    // A lease that has to be recent ends too.
    let end = lease.path(Part::ExpiresAt);
    let start = lease.path(Part::IssuedAt);
    for (atom, _) in rule.atoms() {
        if matches!(atom, Condition::InFuture { term, .. } if is_path(term, &end))
            || matches!(atom, Condition::FresherThan { term, .. } if is_path(term, &start))
        {
            ways.push(atom.clone());
        }
    }
    if !compared_with(&end).is_empty() {
        ways.push(has_not_expired(rule, lease));
    }
    ways
}
