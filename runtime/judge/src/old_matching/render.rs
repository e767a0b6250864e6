//! The other way round: from an action and its arguments to the command lines that do it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;
use skillguard_format::binding::{Binding, Piece, Template, Word as Pattern};
use skillguard_format::bundle::Action;

use crate::old_matching::fit::fit;
use crate::old_matching::values::Filled;
use crate::old_matching::word::Word;

fn text_of(json: &RawValue) -> Result<String, String> {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json.get())
        && items.iter().all(|item| !item.get().starts_with(['{', '[']))
    {
        let items = items
            .into_iter()
            .map(text_of)
            .collect::<Result<Vec<_>, _>>()?;
        let has_comma = items.iter().any(|item| item.contains(','));
        return if has_comma {
            Err("an item of a list has a comma".to_owned())
        } else {
            Ok(items.join(","))
        };
    }
    Ok(serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().to_owned()))
}

fn words(template: &Template, args: &BTreeMap<String, String>) -> Result<Vec<String>, String> {
    let filled = |pattern: &Pattern| {
        let text = |piece: &Piece| match piece {
            Piece::Literal(text) => Some(text.clone()),
            Piece::Argument(name) => args.get(name).cloned(),
        };
        let is_choice = pattern.optional
            && pattern
                .pieces
                .iter()
                .all(|piece| matches!(piece, Piece::Literal(_)));
        pattern
            .pieces
            .iter()
            .map(text)
            .collect::<Option<String>>()
            .filter(|_| !is_choice)
    };
    let mut words: Vec<_> = template.words.iter().filter_map(filled).collect();
    for flag in &template.flags {
        let name = flag
            .names
            .iter()
            .max_by_key(|name| name.len())
            .cloned()
            .unwrap_or_default();
        let switch = name.trim_start_matches('-');
        let is_set = args
            .get(switch)
            .or(args.get(&switch.replace('-', "_")))
            .is_some_and(|value| value == "true");
        match &flag.value {
            None => words.extend((is_set || !flag.optional).then_some(name)),
            Some(value) => words.extend(
                filled(value)
                    .map(|value| [name, value])
                    .into_iter()
                    .flatten(),
            ),
        }
    }
    // A value such as `--force` would reach the program as something that the policy never judged.
    let read_back = fit(template, &words.iter().map(Word::new).collect::<Vec<_>>())
        .filter(|fit| fit.doubts.is_empty());
    let arrives = |name: &str, text: &String| {
        !text.starts_with('-')
            || text.parse::<f64>().is_ok()
            || !template
                .words
                .iter()
                .any(|word| word.pieces.first() == Some(&Piece::Argument(name.to_owned())))
    };
    let is_same = |(name, value): &(String, Filled)| {
        if let Filled::Text(text) = value {
            args.get(name) == Some(text) && arrives(name, text)
        } else {
            true
        }
    };
    match read_back.is_some_and(|fit| fit.values.iter().all(is_same)) {
        true => Ok(words),
        false => {
            Err("the program would read its arguments differently than they are given".to_owned())
        }
    }
}

/// The action's scripts in order, or if it has none, its first command. `args` is a JSON object.
pub fn command_lines(
    action: &Action,
    args: &str,
    folder: &Path,
) -> Result<Vec<Vec<String>>, String> {
    let args: BTreeMap<String, &RawValue> = serde_json::from_str(args)
        .map_err(|error| format!("the arguments are not a JSON object: {error}"))?;
    let args: BTreeMap<_, _> = args
        .into_iter()
        .map(|(name, json)| Ok((name, text_of(json)?)))
        .collect::<Result<_, String>>()?;
    let scripts: Vec<_> = action
        .bindings
        .iter()
        .filter_map(|binding| match binding {
            Binding::Script { path, .. } => {
                Some((folder.join(path).to_string_lossy().into_owned(), binding))
            }
            _ => None,
        })
        .collect();
    let command = action.bindings.iter().find_map(|binding| match binding {
        Binding::Command { template } if scripts.is_empty() => {
            Some((template.split_whitespace().next()?.to_owned(), binding))
        }
        _ => None,
    });
    if let Some(name) = args
        .keys()
        .next()
        .filter(|_| action.args.is_none() && (command.is_some() || !scripts.is_empty()))
    {
        return Err(format!(
            "the action declares no `args`, so `{name}` would not reach its program"
        ));
    }
    let line = |(program, binding): (String, &Binding)| {
        Ok([vec![program], words(&binding.template()?, &args)?].concat())
    };
    scripts.into_iter().chain(command).map(line).collect()
}
