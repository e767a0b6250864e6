//! Writes parts of a compiled policy as the language spells them, for reasons, messages and `import`.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use crate::bundle::{Check, Clause, Event, Limit, Otherwise};
use crate::condition::{ARGS, Condition, Operator, Path, Term};
use crate::shape::Shape;

pub fn is_identifier(name: &str) -> bool {
    let mut chars = name.chars();
    chars.next().is_some_and(|c| c == '_' || c.is_alphabetic())
        && chars.all(|c| c == '_' || c.is_alphanumeric())
}

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A label or an argument's name, in quotes if it needs them.
pub fn name(text: &str) -> String {
    if is_identifier(text) {
        text.to_owned()
    } else {
        quoted(text)
    }
}

pub fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    parts
        .into_iter()
        .map(|part| part.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

/// Shortens `text` to `most` characters and an ellipsis.
pub fn clipped(mut text: String, most: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "...");
    }
    text
}

pub fn constant(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(constant), ", ")),
        Value::Object(members) if !members.is_empty() => {
            let member =
                |(key, value): (&String, _)| format!("{}: {}", quoted(key), constant(value));
            format!("{{ {} }}", joined(members.iter().map(member), ", "))
        }
        scalar => scalar.to_string(),
    }
}

/// In the largest unit that divides it.
pub fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "m")];
    match units
        .into_iter()
        .find(|(size, _)| seconds >= *size && seconds % size == 0.0)
    {
        Some((size, unit)) => format!("{}{unit}", seconds / size),
        None => format!("{seconds}s"),
    }
}

/// `root`, then each key as `.key` or `["key"]`.
fn keys_from(root: &str, keys: &[String]) -> String {
    let step = |key: &String| {
        if is_identifier(key) {
            format!(".{key}")
        } else {
            format!("[{}]", quoted(key))
        }
    };
    root.to_owned() + &joined(keys.iter().map(step), "")
}

impl Path {
    /// Without the `args` shorthand, which needs the arguments declared.
    fn in_full(&self) -> String {
        match self.0.split_first() {
            Some((root, keys)) if root == "holes" => keys_from("hole", keys),
            Some((root, keys)) => keys_from(root, keys),
            None => String::new(),
        }
    }
}

impl Display for Path {
    /// `{:#}` spells the path in full.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.after(&ARGS) {
            Some(keys) if !f.alternate() => f.write_str(&keys_from("args", keys)),
            _ => f.write_str(&self.in_full()),
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Term::Path(path) => path.fmt(f),
            Term::Item(keys) => f.write_str(&keys_from("item", keys)),
            Term::Value(value) => f.write_str(&constant(value)),
            Term::Host(inner) => write!(f, "host({inner})"),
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
        if let Some(subject) = self
            .terms()
            .first()
            .filter(|_| !matches!(self, Condition::All { .. }))
        {
            subject.fmt(f)?;
        }
        match self {
            Condition::Compare { op, right, .. } => write!(f, " {op} ").and_then(|()| right.fmt(f)),
            Condition::FresherThan { seconds, .. } => {
                write!(f, " fresher_than {}", duration(*seconds))
            }
            Condition::InFuture { .. } => f.write_str(" in_future"),
            Condition::Exists(_) => f.write_str(" exists"),
            Condition::Absent(_) => f.write_str(" absent"),
            Condition::Like { glob, negated, .. } => {
                write!(
                    f,
                    " {}like {}",
                    if *negated { "not " } else { "" },
                    quoted(glob)
                )
            }
            Condition::Under { folder, .. } => write!(f, " under {}", quoted(folder)),
            Condition::All { list, body } => write!(f, "all item in {list} {{ {body} }}"),
            Condition::Or(parts) => f.write_str(&joined(parts, " or ")),
            Condition::And(parts) => {
                let part = |part: &Condition| match part {
                    Condition::Or(_) => format!("({part})"),
                    _ => part.to_string(),
                };
                f.write_str(&joined(parts.iter().map(part), " and "))
            }
        }
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(term) = &self.sum {
            write!(f, "sum({term}) <= ")?;
        }
        write!(
            f,
            "{} per {}",
            self.cap,
            duration(self.window_ms as f64 / 1000.0)
        )
    }
}

impl Display for Clause {
    /// Without the label.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.check {
            Check::Require(condition) => write!(f, "require {condition}")?,
            Check::Deny(condition) => write!(f, "deny {condition}")?,
            Check::Limit(limit) => write!(f, "limit {limit}")?,
            Check::Ask => {
                return write!(
                    f,
                    "confirm {}",
                    quoted(self.message.as_deref().unwrap_or(""))
                );
            }
        }
        match self.otherwise {
            Otherwise::Deny => Ok(()),
            softer => write!(f, " else {}", softer.verdict().name()),
        }
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "on {}", self.on)?;
        self.task_state
            .iter()
            .try_for_each(|state| write!(f, " {}", quoted(state)))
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
            Shape::Object { fields, open } => {
                let fields = fields.iter().map(|field| {
                    format!(
                        "{}{}: {}",
                        name(&field.name),
                        if field.required { "" } else { "?" },
                        field.shape
                    )
                });
                write!(
                    f,
                    "{{ {} }}",
                    joined(fields.chain(open.then(|| "...".to_owned())), ", ")
                )
            }
        }
    }
}
