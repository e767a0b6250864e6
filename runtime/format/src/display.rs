//! Writes each part of a compiled policy as the language spells it, for reasons, messages and
//! `skillc import`.

use std::fmt::{self, Display, Formatter};

use crate::binding::{Binding, ProgramRule, ShortRule};
use crate::bundle::{Check, Clause, Event, Limit, Otherwise, Transition, When};
use crate::condition::{ARGS, Condition, Operator, Path, Term};
use crate::shape::{Shape, ShapeField};
use crate::spelling::{constant, duration, is_identifier, joined, name, quoted};

/// `root`, then each key as `.key` or `["key"]`.
fn write_keys(f: &mut Formatter<'_>, root: &str, keys: &[String]) -> fmt::Result {
    f.write_str(root)?;
    for key in keys {
        if is_identifier(key) {
            f.write_str(".")?;
            f.write_str(key)?;
        } else {
            write!(f, "[{}]", quoted(key))?;
        }
    }
    Ok(())
}

impl Display for Path {
    /// `{:#}` spells the path without the `args` shorthand, which needs the arguments declared.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.after(&ARGS), self.0.split_first()) {
            (Some(keys), _) if !f.alternate() => write_keys(f, "args", keys),
            (_, Some((root, keys))) if root == "holes" => write_keys(f, "hole", keys),
            (_, Some((root, keys))) => write_keys(f, root, keys),
            (_, None) => Ok(()),
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Term::Path(path) => path.fmt(f),
            Term::Item(keys) => write_keys(f, "item", keys),
            Term::Value(value) => f.write_str(&constant(value)),
            Term::Host(inner) => write!(f, "host({inner})"),
            Term::Domain(inner) => write!(f, "domain({inner})"),
            Term::Len(inner) => write!(f, "len({inner})"),
        }
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Operator::Eq => "==",
            Operator::Neq => "!=",
            Operator::In => "in",
            Operator::NotIn => "not in",
            Operator::Includes => "includes",
            Operator::Lt => "<",
            Operator::Le => "<=",
            Operator::Gt => ">",
            Operator::Ge => ">=",
        })
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // A term is written with `fmt`, and not through `write!`, so that `{:#}` reaches its path.
        let mut subject_then = |subject: &Term, rest: &str| {
            subject.fmt(f)?;
            f.write_str(rest)
        };
        match self {
            Condition::Compare { left, op, right } => {
                subject_then(left, &format!(" {op} "))?;
                right.fmt(f)
            }
            Condition::FresherThan { term, seconds, .. } => {
                subject_then(term, &format!(" fresher_than {}", duration(*seconds)))
            }
            Condition::InFuture { term, .. } => subject_then(term, " in_future"),
            Condition::Exists(term) => subject_then(term, " exists"),
            Condition::Absent(term) => subject_then(term, " absent"),
            Condition::Like {
                term,
                glob,
                negated,
            } => {
                let operator = if *negated { "not like" } else { "like" };
                subject_then(term, &format!(" {operator} {}", quoted(glob)))
            }
            Condition::Under { term, folder } => {
                subject_then(term, &format!(" under {}", quoted(folder)))
            }
            Condition::All { list, body } => write!(f, "all item in {list} {{ {body} }}"),
            Condition::Or(parts) => f.write_str(&joined(parts, " or ")),
            Condition::And(parts) => {
                let grouped = |part: &Condition| {
                    if matches!(part, Condition::Or(_)) {
                        format!("({part})")
                    } else {
                        part.to_string()
                    }
                };
                f.write_str(&joined(parts.iter().map(grouped), " and "))
            }
        }
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(term) = &self.sum {
            write!(f, "sum({term}) <= ")?;
        }
        write!(f, "{} per {}", self.cap, duration(self.window_seconds()))?;
        match &self.by {
            Some(term) => write!(f, " by {term}"),
            None => Ok(()),
        }
    }
}

impl Display for Transition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Transition { from, to, when } = self;
        match when {
            When::AtOnce => write!(f, "from {from} -> {to}"),
            When::OnSuccess => write!(f, "from {from} -> {to} on success"),
            When::Never => write!(f, "from {from}"),
        }
    }
}

impl Display for Clause {
    /// Writes the clause without its label.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.check {
            Check::Require(condition) => write!(f, "require {condition}")?,
            Check::Deny(condition) => write!(f, "deny {condition}")?,
            Check::Limit(limit) => write!(f, "limit {limit}")?,
            Check::InPhase(phases) => write!(f, "from {}", phases.join(", "))?,
            Check::Ask => {
                let why = self.message.as_deref().unwrap_or("");
                return write!(f, "confirm {}", quoted(why));
            }
        }
        match self.otherwise {
            Otherwise::Deny => Ok(()),
            Otherwise::Confirm => f.write_str(" else confirm"),
            Otherwise::Replan => f.write_str(" else replan"),
        }
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.task_state {
            Some(state) => write!(f, "on {} {}", self.on, quoted(state)),
            None => write!(f, "on {}", self.on),
        }
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Shape::Any => f.write_str("any"),
            Shape::Bool => f.write_str("bool"),
            Shape::Number => f.write_str("number"),
            Shape::Integer => f.write_str("integer"),
            Shape::String => f.write_str("string"),
            Shape::Url => f.write_str("url"),
            Shape::DateTime => f.write_str("RFC 3339 text"),
            Shape::Path => f.write_str("path"),
            Shape::OneOf(values) => f.write_str(&joined(values.iter().map(constant), " | ")),
            Shape::List(items) => write!(f, "[{items}]"),
            Shape::Either(shapes) => f.write_str(&joined(shapes, " | ")),
            Shape::Bounded { shape, op, limit } if shape.is_numeric() => {
                write!(f, "{shape}, {op} {limit}")
            }
            Shape::Bounded { shape, op, limit } => write!(f, "{shape}, length {op} {limit}"),
            Shape::Matching { shape, pattern } => {
                write!(f, "{shape}, matching {}", quoted(&pattern.source))
            }
            Shape::Object { fields, open } => {
                let mut members: Vec<String> = fields.iter().map(ToString::to_string).collect();
                if *open {
                    members.push("...".to_owned());
                }
                write!(f, "{{ {} }}", members.join(", "))
            }
        }
    }
}

impl Display for ShapeField {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mark = if self.required { "" } else { "?" };
        write!(f, "{}{mark}: {}", name(&self.name), self.shape)
    }
}

/// Writes ` except "a", "b"`, if there are any patterns.
fn write_except(f: &mut Formatter<'_>, patterns: &[String]) -> fmt::Result {
    if patterns.is_empty() {
        return Ok(());
    }
    write!(
        f,
        " except {}",
        joined(patterns.iter().map(|pattern| quoted(pattern)), ", ")
    )
}

impl Display for Binding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Binding::Script { path, template, .. } => match template {
                Some(template) => write!(f, "script {} {}", quoted(path), quoted(template)),
                None => write!(f, "script {}", quoted(path)),
            },
            Binding::Command { template, .. } => write!(f, "command {}", quoted(template)),
            Binding::Http { method, url, .. } => write!(f, "http {method} {}", quoted(url)),
            Binding::Tool { name, .. } => write!(f, "tool {}", quoted(name)),
            Binding::Activity(activity) => {
                let patterns = joined(activity.patterns.iter().map(|text| quoted(text)), ", ");
                let keyword = activity.kind.keyword();
                f.write_str(format!("{keyword} {patterns}").trim_end())
            }
        }?;
        write_except(f, self.except())
    }
}

impl Display for ShortRule {
    /// Writes the rule without its label and its reason.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verdict.verdict().name(), self.binding)
    }
}

impl Display for ProgramRule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "program {} else {}",
            quoted(&self.program),
            self.otherwise.name()
        )?;
        write_except(f, &self.except)
    }
}
