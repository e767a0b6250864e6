//! A call as the policy sees it, and the policy that judges a call of which something is unknown.

use std::borrow::Cow;
use std::path::PathBuf;

use skillguard_format::Policy;
use skillguard_format::bundle::{Action, Check, Clause, Otherwise};
use skillguard_format::condition::{ARGS, Condition, Path};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::quoted;

/// The id of the failure that an unresolved call always has.
const UNRESOLVED: &str = "unresolved";

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The program's name, if no template matched.
    pub action: String,
    /// A JSON object.
    pub args: String,
    pub cwd: Option<PathBuf>,
    /// The position of its command in the command line.
    pub position: usize,
    pub(crate) unknown_args: Vec<String>,
    /// The verdict that it gets at least, and why.
    pub(crate) unresolved: Option<(Otherwise, String)>,
    /// Otherwise no template matched.
    pub has_rule: bool,
}

/// `condition` without its parts that read something unknown, which are taken as `assumed`.
/// The error is its value, when nothing of it is left.
fn known_part(
    condition: &Condition,
    assumed: bool,
    is_unknown: &dyn Fn(&Path) -> bool,
) -> Result<Condition, bool> {
    let (parts, decisive) = match condition {
        Condition::And(parts) => (parts, false),
        Condition::Or(parts) => (parts, true),
        atom => {
            return if atom.paths().into_iter().any(is_unknown) {
                Err(assumed)
            } else {
                Ok(atom.clone())
            };
        }
    };
    let parts = parts
        .iter()
        .map(|part| known_part(part, assumed, is_unknown));
    let mut kept: Vec<_> = parts
        .filter(|part| *part != Err(!decisive))
        .collect::<Result<_, _>>()?;
    match kept.len() {
        0 | 1 => kept.pop().ok_or(!decisive),
        _ => Ok(if decisive {
            Condition::Or(kept)
        } else {
            Condition::And(kept)
        }),
    }
}

impl Call {
    /// A call of which everything is known.
    pub fn direct(action: &str, args: &str, cwd: Option<PathBuf>) -> Call {
        let (action, args) = (action.to_owned(), args.to_owned());
        Call {
            action,
            args,
            cwd,
            position: 0,
            unknown_args: Vec::new(),
            unresolved: None,
            has_rule: true,
        }
    }

    pub fn is_resolved(&self) -> bool {
        self.unresolved.is_none()
    }

    /// The `payload` of its envelope, as JSON.
    pub fn payload(&self) -> String {
        format!(
            "{{\"action\":{},\"args\":{}}}",
            quoted(&self.action),
            self.args
        )
    }

    fn is_unknown(&self, path: &Path) -> bool {
        match path.after(&ARGS) {
            Some([name, ..]) => self.unknown_args.contains(name),
            Some([]) => !self.unknown_args.is_empty(),
            None => self.cwd.is_none() && path.after(&["state", "host"]).is_some(),
        }
    }

    /// The policy with only the conditions whose values are known, and a clause that says why.
    pub fn policy<'p>(&self, whole: &'p Policy) -> Cow<'p, Policy> {
        let Some((otherwise, why)) = &self.unresolved else {
            return Cow::Borrowed(whole);
        };
        let ask = Clause {
            id: UNRESOLVED.to_owned(),
            check: Check::Ask,
            otherwise: *otherwise,
            message: Some(why.clone()),
        };
        let mut policy = if self.has_rule {
            whole.clone()
        } else {
            Policy::named(&whole.skill)
        };
        match policy
            .actions
            .iter_mut()
            .find(|action| action.name == self.action)
        {
            Some(action) => {
                self.forget_unknown(action);
                action.rule.clauses.push(ask);
            }
            None => policy
                .actions
                .push(Action::bare(self.action.clone(), vec![ask])),
        }
        Cow::Owned(policy)
    }

    fn forget_unknown(&self, action: &mut Action) {
        if let Some(Shape::Object { fields, .. }) = &mut action.args {
            fields
                .iter_mut()
                .for_each(|field| field.required &= !self.unknown_args.contains(&field.name));
        }
        let is_unknown = |path: &Path| self.is_unknown(path);
        action.rule.clauses.retain_mut(|clause| {
            let (condition, assumed) = match &mut clause.check {
                Check::Require(condition) => (condition, true),
                Check::Deny(condition) => (condition, false),
                other => return !other.paths().into_iter().any(is_unknown),
            };
            known_part(condition, assumed, &is_unknown)
                .map(|known| *condition = known)
                .is_ok()
        });
    }
}
