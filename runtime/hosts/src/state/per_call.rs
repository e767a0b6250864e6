//! The sources whose command names an argument of the call, as in `["vm-tags", "{args.vmid}"]`.

use std::path::Path;

use serde_json::value::RawValue;
use skillguard_core::Value;
use skillguard_format::bundle::Rule;
use skillguard_judge::json::{Object, text_of};

use crate::operator::config::Source;

const OPENING: &str = "{args.";

/// The request that state is read for.
pub struct Asker<'a> {
    pub rule: &'a Rule,
    pub envelope: &'a RawValue,
    /// The arguments whose values are known only at run time.
    pub unknown_args: &'a [String],
}

impl Source {
    /// Whether its command names an argument of the call.
    pub fn depends_on_call(&self) -> bool {
        let mut words = self.command.iter().flatten();
        words.any(|word| word.contains(OPENING))
    }

    /// Whether it depends on the call, and may give something that the rule reads.
    pub fn is_run_for(&self, rule: &Rule) -> bool {
        let is_read = self
            .at
            .as_ref()
            .is_none_or(|key| rule.reads(&["state", key]));
        self.depends_on_call() && is_read
    }
}

/// Adds what the sources that depend on the call say of it. One that names an argument which the call
/// does not have gives nothing.
pub fn add_for_call(
    state: &mut Object,
    sources: &[&Source],
    asker: &Asker<'_>,
    folder: &Path,
) -> Result<(), String> {
    for source in sources
        .iter()
        .filter(|source| source.is_run_for(asker.rule))
    {
        let words = source.command.as_deref().unwrap_or_default();
        if words
            .first()
            .is_some_and(|program| program.contains(OPENING))
        {
            return Err(
                "a source's program may not come from the call; name it in config.toml".to_owned(),
            );
        }
        let filled = words.iter().map(|word| asker.fill(word));
        if let Some(command) = filled.collect::<Result<Option<Vec<_>>, _>>()? {
            let mut source = (*source).clone();
            source.command = Some(command);
            super::add(state, &source, folder)?;
        }
    }
    Ok(())
}

impl Asker<'_> {
    /// The word with each argument in its place, or `None` if the call lacks one.
    fn fill(&self, word: &str) -> Result<Option<String>, String> {
        let mut parts = word.split(OPENING);
        let mut filled = parts.next().unwrap_or("").to_owned();
        for part in parts {
            let unclosed = || format!("`{word}` in a source's command lacks its `}}`");
            let (name, rest) = part.split_once('}').ok_or_else(unclosed)?;
            let Some(value) = self.argument(name)? else {
                return Ok(None);
            };
            filled += &value;
            filled += rest;
        }
        Ok(Some(filled))
    }

    /// The text of the argument at this dotted path.
    fn argument(&self, name: &str) -> Result<Option<String>, String> {
        let refuse = |problem| {
            Err(format!(
                "a source of state needs args.{name}, which {problem}"
            ))
        };
        let mut unknown = self.unknown_args.iter();
        if unknown.any(|unknown| name.split('.').next() == Some(unknown)) {
            return refuse("is known only at run time; write its value out");
        }
        let args = Value::json(self.envelope.get())
            .member("payload")
            .member("args");
        let text = match name.split('.').fold(args, Value::member) {
            Value::Absent => return Ok(None),
            Value::Number(digits) => Some(digits.to_owned()),
            Value::Bool(truth) => Some(truth.to_string()),
            other => text_of(other),
        };
        match text {
            None => refuse("is not one string or number"),
            Some(text) if text.starts_with('-') => refuse("starts with `-`, like a flag"),
            text => Ok(text),
        }
    }
}
