//! The other way round: from an action and its arguments to the command lines that do it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;
use skillguard_format::binding::{self, Binding, Piece, Template};
use skillguard_format::bundle::Action;
use skillguard_observe::Word;

use super::fit::fit;
use super::sorting::Line;
use super::values::Filled;

/// Each argument as the text that stands for it on a command line.
type Texts = BTreeMap<String, String>;

/// A string is its content, and a flat list is its items with commas between them.
fn text_of(json: &RawValue) -> Result<String, String> {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json.get())
        && items.iter().all(|item| !item.get().starts_with(['{', '[']))
    {
        let items: Vec<String> = items.into_iter().map(text_of).collect::<Result<_, _>>()?;
        if items.iter().any(|item| item.contains(',')) {
            return Err("an item of a list has a comma".to_owned());
        }
        return Ok(items.join(","));
    }
    Ok(serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().to_owned()))
}

/// The first choice of a word. It is `None` if an argument is missing, for a wildcard, and for an
/// optional literal word, which nothing asks for.
fn filled(pattern: &binding::Word, texts: &Texts) -> Option<String> {
    let mut word = String::new();
    let mut has_argument = false;
    for piece in pattern.choices().first()? {
        word += match piece {
            Piece::AnyText | Piece::AnyWords | Piece::Choice(_) => return None,
            Piece::Literal(text) => text,
            Piece::Argument(name) => {
                has_argument = true;
                texts.get(name)?
            }
        };
    }
    (has_argument || !pattern.optional).then_some(word)
}

fn words(template: &Template, texts: &Texts) -> Result<Vec<String>, String> {
    let positional = template.words.iter();
    let mut words: Vec<_> = positional.filter_map(|word| filled(word, texts)).collect();
    for flag in &template.flags {
        let name = flag.longest_name();
        let sets_switch =
            |(argument, text): (&String, &String)| flag.is_switch_for(argument) && text == "true";
        match &flag.value {
            None if !flag.optional || texts.iter().any(sets_switch) => words.push(name.to_owned()),
            None => {}
            Some(pattern) if flag.repeats => {
                for argument in pattern.arguments() {
                    let items = texts
                        .get(argument)
                        .into_iter()
                        .flat_map(|list| list.split_terminator(','));
                    let one_item =
                        |item: &str| Texts::from([(argument.to_owned(), item.to_owned())]);
                    let values = items.filter_map(|item| filled(pattern, &one_item(item)));
                    words.extend(values.flat_map(|value| [name.to_owned(), value]));
                }
            }
            Some(pattern) => {
                if let Some(value) = filled(pattern, texts) {
                    words.extend([name.to_owned(), value]);
                }
            }
        }
    }
    if !reads_back(template, &words, texts) {
        return Err(
            "the program would read its arguments differently than they are given".to_owned(),
        );
    }
    Ok(words)
}

/// A value such as `--force` would reach the program as something that the policy never judged.
fn reads_back(template: &Template, words: &[String], texts: &Texts) -> bool {
    let passes_for_flag = |name: &String, text: &str| {
        let first_piece = Piece::Argument(name.clone());
        let mut positional = template.words.iter();
        text.starts_with('-')
            && text.parse::<f64>().is_err()
            && positional.any(|word| word.pieces.first() == Some(&first_piece))
    };
    let is_same = |(name, value): &(String, Filled)| match value {
        Filled::Text(text) => texts.get(name) == Some(text) && !passes_for_flag(name, text),
        Filled::Texts(items) => texts.get(name).map_or("", String::as_str) == items.join(","),
        Filled::Json(_) | Filled::Switch(_) | Filled::Unknown => true,
    };
    let words: Vec<_> = words.iter().map(Word::new).collect();
    let read = fit(template, Line::new("", &words));
    read.is_some_and(|fit| fit.doubts.is_empty() && fit.values.iter().all(is_same))
}

/// What `skillc run` executes: the action's scripts, or if it has none, its first command. Each
/// comes with its program.
pub fn runnable<'a>(action: &'a Action, folder: &Path) -> Vec<(String, &'a Binding)> {
    let mut scripts = Vec::new();
    let mut commands = Vec::new();
    for binding in &action.bindings {
        match binding {
            Binding::Script { path, .. } => {
                scripts.push((folder.join(path).to_string_lossy().into_owned(), binding));
            }
            Binding::Command { template, .. } => {
                let first_word = template.split_whitespace().next();
                let program = first_word.and_then(|word| word.split('|').next());
                let program = program.filter(|program| !program.contains('*'));
                commands.extend(program.map(|program| (program.to_owned(), binding)));
            }
            Binding::Http { .. } | Binding::Tool { .. } | Binding::Activity(_) => {}
        }
    }
    commands.truncate(1);
    if scripts.is_empty() {
        commands
    } else {
        scripts
    }
}

/// The command lines that do the action, in order. `args` is a JSON object.
pub fn command_lines(
    action: &Action,
    args: &str,
    folder: &Path,
) -> Result<Vec<Vec<String>>, String> {
    let args: BTreeMap<String, &RawValue> = serde_json::from_str(args)
        .map_err(|error| format!("the arguments are not a JSON object: {error}"))?;
    let mut texts = Texts::new();
    for (name, json) in args {
        texts.insert(name, text_of(json)?);
    }
    let mut lines = Vec::new();
    for (program, binding) in runnable(action, folder) {
        if let (None, Some(name)) = (&action.args, texts.keys().next()) {
            return Err(format!(
                "the action declares no `args`, so `{name}` would not reach its program"
            ));
        }
        lines.push([vec![program], words(&binding.template()?, &texts)?].concat());
    }
    Ok(lines)
}
