//! Asks the operator's command to answer a policy's holes.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use skillguard_format::Policy;
use skillguard_format::bundle::Hole;
use skillguard_judge::HoleAnswers;
use skillguard_judge::json::to_raw;

use crate::operator::config::Holes;
use crate::process;

/// What the command reads on its standard input.
#[derive(Serialize)]
struct Prompt<'a> {
    hole: &'a str,
    question: &'a str,
    answers: &'a [Value],
    envelope: &'a RawValue,
}

/// Runs the `[holes]` command in `folder`, once for each of the `open` holes.
pub fn answer(
    settings: Option<&Holes>,
    folder: &Path,
    policy: &Policy,
    open: &[String],
    envelope: &RawValue,
) -> HoleAnswers {
    let Some(settings) = settings else {
        let why = "no command is set to answer it; add `[holes]` to config.toml";
        return HoleAnswers::Failed(why.to_owned());
    };
    let mut answers = Map::new();
    for hole in policy.holes.iter().filter(|hole| open.contains(&hole.name)) {
        match answer_one(settings, folder, hole, envelope) {
            Ok(answer) => answers.insert(hole.name.clone(), answer),
            Err(why) => return HoleAnswers::Failed(why),
        };
    }
    HoleAnswers::Given(answers.into())
}

/// The command may print an answer as plain text or as JSON.
fn answer_one(
    settings: &Holes,
    folder: &Path,
    hole: &Hole,
    envelope: &RawValue,
) -> Result<Value, String> {
    let prompt = to_raw(&Prompt {
        hole: &hole.name,
        question: &hole.question,
        answers: &hole.answers,
        envelope,
    });
    let input = format!("{prompt}\n");
    let printed = process::output(&settings.command, input, folder, settings.timeout())?;
    let as_text = Value::from(printed.trim());
    if hole.answers.contains(&as_text) {
        return Ok(as_text);
    }
    Ok(serde_json::from_str(&printed).unwrap_or(as_text))
}
