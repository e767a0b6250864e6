//! Gives each argument of the type `path` the place where it leads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::value::{RawValue, to_raw_value};
use skillguard_core::Value;
use skillguard_format::bundle::Action;
use skillguard_format::condition::{Condition, Term};
use skillguard_format::shape::Shape;
use skillguard_observe::windows::as_judged;
use skillguard_observe::{FileSystem, Kind, Operation, real_path, spelled_for, tidy};

use super::certainty::{conditions, unresolved};
use crate::call::Call;

/// A call whose arguments are given as JSON, as those of a tool or of `skillc run` are.
pub fn direct_call(
    action: &Action,
    args: &str,
    cwd: Option<&Path>,
    files: &dyn FileSystem,
) -> Call {
    let (args, doubt) = PathResolver::new(action, cwd, files, &[]).resolve(args);
    let mut call = Call::exact(&action.name, &args, cwd.map(Path::to_owned));
    if let Some(why) = doubt {
        call.certainty = unresolved(why);
    }
    call
}

/// The constant texts of a condition that is no `and` or `or`.
fn constants(atom: &Condition) -> Vec<&str> {
    let values = atom.terms().into_iter().filter_map(|term| match term {
        Term::Value(value) => Some(value),
        Term::Path(_) | Term::Item(_) | Term::Host(_) | Term::Domain(_) | Term::Len(_) => None,
    });
    let items = values.flat_map(|value| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
    });
    items.filter_map(|item| item.as_str()).collect()
}

/// The absolute paths by which a condition names places.
fn places_named_by(atom: &Condition) -> Vec<&str> {
    let mut places = constants(atom);
    if let Condition::Under { folder, .. } = atom {
        places.push(folder);
    } else if let Condition::Like { glob, .. } = atom {
        let plain_start = glob.split(['*', '?', '\\']).next().unwrap_or(glob);
        places.extend(plain_start.rsplit_once('/').map(|(folder, _)| folder));
    }
    places.retain(|place| place.starts_with('/'));
    places
}

/// Whether a condition singles out `path`, be it to deny it or, as `not like` does, to require another.
fn singles_out(atom: &Condition, is_deny: bool, path: &str) -> bool {
    if let Condition::Under { folder, .. } = atom {
        is_deny && Value::text(path).under(folder)
    } else if let Condition::Like { glob, negated, .. } = atom {
        is_deny != *negated && Value::text(path).like(glob)
    } else if let Condition::Compare { op, .. } = atom {
        use skillguard_format::condition::Operator::{Neq, NotIn};
        is_deny != matches!(op, Neq | NotIn) && constants(atom).contains(&path)
    } else {
        false
    }
}

pub(super) struct PathResolver<'a> {
    action: &'a Action,
    cwd: Option<&'a Path>,
    files: &'a dyn FileSystem,
    /// The operations before this call.
    earlier: &'a [Operation],
    doubt: Option<&'static str>,
}

impl<'a> PathResolver<'a> {
    pub fn new(
        action: &'a Action,
        cwd: Option<&'a Path>,
        files: &'a dyn FileSystem,
        earlier: &'a [Operation],
    ) -> PathResolver<'a> {
        PathResolver {
            action,
            cwd,
            files,
            earlier,
            doubt: None,
        }
    }

    /// The arguments with their paths resolved, and why one of those may lead elsewhere.
    pub fn resolve(mut self, args: &str) -> (String, Option<&'static str>) {
        // A repeated key is for the evaluator to refuse, and would be lost here.
        let shape = self
            .action
            .args
            .as_ref()
            .filter(|_| skillguard_core::validate(args).is_ok());
        let changed = shape.and_then(|shape| self.changed(args, shape));
        (
            changed.map_or(args.to_owned(), |json| json.get().to_owned()),
            self.doubt,
        )
    }

    /// The JSON with its paths resolved, or `None` if that changes nothing.
    fn changed(&mut self, json: &str, shape: &Shape) -> Option<Box<RawValue>> {
        let mut is_changed = false;
        let mut update = |this: &mut Self, value: &mut Box<RawValue>, shape: &Shape| {
            if let Some(new) = this.changed(value.get(), shape) {
                *value = new;
                is_changed = true;
            }
        };
        let new = match shape {
            Shape::Path => {
                let written: String = serde_json::from_str(json).ok()?;
                let resolved = self
                    .path(&written)
                    .filter(|resolved| *resolved != written)?;
                return to_raw_value(&resolved).ok();
            }
            Shape::Bounded { shape, .. } | Shape::Matching { shape, .. } => {
                return self.changed(json, shape);
            }
            Shape::Either(shapes)
                if !shapes.contains(&Shape::String) && !shapes.contains(&Shape::Url) =>
            {
                return shapes.iter().find_map(|shape| self.changed(json, shape));
            }
            Shape::List(item) => {
                let mut items: Vec<Box<RawValue>> = serde_json::from_str(json).ok()?;
                items.iter_mut().for_each(|value| update(self, value, item));
                to_raw_value(&items)
            }
            Shape::Object { fields, .. } => {
                let mut members: BTreeMap<String, Box<RawValue>> =
                    serde_json::from_str(json).ok()?;
                for field in fields {
                    if let Some(value) = members.get_mut(&field.name) {
                        update(self, value, &field.shape);
                    }
                }
                to_raw_value(&members)
            }
            Shape::Either(_)
            | Shape::Any
            | Shape::Bool
            | Shape::Number
            | Shape::Integer
            | Shape::String
            | Shape::Url
            | Shape::DateTime
            | Shape::OneOf(_) => return None,
        };
        new.ok().filter(|_| is_changed)
    }

    fn atoms(&self) -> impl Iterator<Item = (&'a Condition, bool)> + use<'a> {
        conditions(&self.action.rule).flat_map(|(condition, is_deny)| {
            let atoms = condition.all_atoms().into_iter();
            atoms.map(move |atom| (atom, is_deny))
        })
    }

    /// A path that starts with `~` is left to be refused, since only its tool knows what that means.
    fn path(&mut self, written: &str) -> Option<String> {
        let written = spelled_for(self.files, Path::new(written));
        let written = written.to_str()?;
        let absolute = match written.chars().next()? {
            '/' => PathBuf::from(written),
            '~' => return None,
            _ => self.cwd?.join(written),
        };
        if self.may_be_relinked(&absolute) && self.action.rule.reads(&["envelope", "payload"]) {
            self.doubt = Some("a link that the call makes may change where a path leads");
        }
        let as_written = tidy(&absolute).to_str()?.to_owned();
        let resolved = self.as_the_policy_names(&real_path(self.files, &absolute));
        let resolved = as_judged(&resolved).into_owned();
        // A link must not hide a path from a rule against its name, such as `deny .. like "*/.env"`.
        let is_hidden = |(atom, is_deny)| {
            singles_out(atom, is_deny, &as_written) && !singles_out(atom, is_deny, &resolved)
        };
        if self.atoms().any(is_hidden) {
            self.doubt = Some("a path that the policy names is a link to another place");
            return Some(as_written);
        }
        Some(resolved)
    }

    /// The policy's own paths may lead through links too, as `/tmp` does on macOS. A place below one of
    /// them is named through it. One that is denied comes first, and then the nearest.
    fn as_the_policy_names(&self, real: &Path) -> PathBuf {
        let mut candidates = Vec::new();
        for (atom, is_deny) in self.atoms() {
            for place in places_named_by(atom) {
                if let Ok(rest) = real.strip_prefix(real_path(self.files, Path::new(place))) {
                    let named = tidy(&Path::new(place).join(rest));
                    let is_refused = singles_out(atom, is_deny, &named.to_string_lossy());
                    candidates.push((!is_refused, rest.iter().count(), named));
                }
            }
        }
        let best = candidates.into_iter().min();
        best.map_or(real.to_owned(), |(_, _, named)| named)
    }

    fn may_be_relinked(&self, path: &Path) -> bool {
        let real = |path: &Path| real_path(self.files, path);
        self.earlier.iter().any(|operation| {
            let Kind::Link(link) = &operation.kind else {
                return false;
            };
            let link = link.path_from(operation.cwd.as_deref());
            link.is_none_or(|link| path.ancestors().any(|above| real(above) == real(&link)))
        })
    }
}
