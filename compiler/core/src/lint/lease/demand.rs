//! The four things that a complete lease shows: when each is met, how to say that it is not, and
//! what to require so that it is.

use serde_json::{Value, json};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::Test;

use crate::lease::{Lease, Part};
use crate::lint::LintedRule;
use crate::lint::example::shown;
use crate::lint::fix::{PLACEHOLDER_ISSUER, compare};
use crate::lint::survey::constants;
use crate::prove::Proof;
use crate::request::{self, DAY, sender_path};
use crate::schema::Kinds;

/// The condition that never holds.
const NEVER: Condition = Condition::Or(Vec::new());

/// One of the things that a complete lease shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    /// Its issuer is one of the rule's constants.
    Issuer,
    /// Its grantee is the sender.
    Grantee,
    /// Its scope includes the action.
    Scope,
    /// It was given for the current version of the state, or it has not expired.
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
            Part::BaseCommit | Part::ExpiresAt => Demand::Current,
        }
    }

    /// What is wrong when a rule does not make this demand, for the message.
    pub fn gap(self, lease: &Lease) -> String {
        let [issuer, grantee, scope, base_commit, expires_at] =
            Part::ALL.map(|part| lease.path(part));
        match self {
            Demand::Issuer => format!("the issuer (`{issuer}`) is not pinned to constants"),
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

    /// The condition that meets this demand, if the schema has the fields for it.
    pub fn condition(self, rule: &mut LintedRule<'_>, lease: &Lease) -> Proof<Option<Condition>> {
        let types = rule.types;
        match self {
            Demand::Issuer => {
                // A lease with a commit comes from another agent. The operator's have an end
                // instead.
                let has_commit = rule.survey.current_commit(lease).is_some();
                let usual_issuer = if has_commit {
                    PLACEHOLDER_ISSUER
                } else {
                    "operator"
                };
                rule.pin(&lease.path(Part::Issuer), usual_issuer)
            }
            Demand::Grantee => {
                let can_name_sender = types.may_hold(&lease.path(Part::Grantee), Kinds::STRING);
                Ok(can_name_sender.then(|| grantee_is_sender(lease)))
            }
            Demand::Scope => {
                let can_list_action = types.at(&lease.path(Part::Scope)).is_some_and(|scope| {
                    let items = types.schemas.items(&scope.of);
                    types.schemas.admits(&items, &action_name(rule))
                });
                Ok(can_list_action.then(|| scope_includes_action(rule, lease)))
            }
            Demand::Current => {
                if let Some(commit) = rule.survey.current_commit(lease) {
                    return Ok(Some(is_based_on(lease, commit)));
                }
                let end = lease.path(Part::ExpiresAt);
                let can_expire = types.may_hold(&end, Kinds::NUMBER) || types.is_date_time(&end);
                Ok(can_expire.then(|| has_not_expired(rule, lease)))
            }
        }
    }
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
pub(super) fn tests(rule: &mut LintedRule<'_>, lease: &Lease) -> [Test; 4] {
    let conditions = Demand::ALL.map(|demand| match demand {
        Demand::Issuer => pinned(rule, &lease.path(Part::Issuer)),
        Demand::Grantee if rule.reads(&lease.path(Part::Grantee)) => grantee_is_sender(lease),
        Demand::Scope if rule.reads(&lease.path(Part::Scope)) => scope_includes_action(rule, lease),
        Demand::Grantee | Demand::Scope => NEVER,
        Demand::Current => Condition::Or(ways_to_be_current(rule, lease)),
    });
    conditions.map(|condition| rule.lowering.condition(&condition))
}

fn is_path(term: &Term, wanted: &Path) -> bool {
    matches!(term, Term::Path(path) if path == wanted)
}

/// The conditions that would each make the lease current, and that the rule could imply.
fn ways_to_be_current(rule: &LintedRule<'_>, lease: &Lease) -> Vec<Condition> {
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
                && (!other.is_constant() || beside_base.contains(other))
                && !commits.contains(&path)
            {
                commits.push(path);
                ways.push(is_based_on(lease, path.clone()));
            }
        }
    }

    // The end may be required to lie ahead: directly, or through a path that it is compared with.
    let end = lease.path(Part::ExpiresAt);
    for (atom, _) in rule.atoms() {
        if matches!(atom, Condition::InFuture { term, .. } if is_path(term, &end)) {
            ways.push(atom.clone());
        }
    }
    if !compared_with(&end).is_empty() {
        ways.push(has_not_expired(rule, lease));
    }
    ways
}

/// The condition that `path` holds one of the rule's constants. Those that it is compared with
/// count; and if it is compared with another path, through which it could be tied to any, all
/// count.
pub(in crate::lint) fn pinned(rule: &LintedRule<'_>, path: &Path) -> Condition {
    let reads_path = |atom: &Condition| atom.terms().iter().any(|term| is_path(term, path));
    let joins_paths = |atom: &Condition| {
        let terms = atom.terms().into_iter();
        terms.filter(|term| !term.is_constant()).count() > 1
    };
    let is_tied = rule
        .all_atoms()
        .any(|atom| reads_path(atom) && joins_paths(atom));
    let mut values = Vec::new();
    for atom in rule.all_atoms().filter(|atom| is_tied || reads_path(atom)) {
        for term in atom.terms() {
            values.extend_from_slice(constants(term));
        }
        // A glob with no wildcard is a constant too.
        if let Condition::Like { glob, .. } = atom {
            values.push(json!(glob));
        }
    }
    if values.is_empty() {
        return NEVER;
    }
    compare(path, Operator::In, Term::Value(values.into()))
}
