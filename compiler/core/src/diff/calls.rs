//! Finds a call that shows a change to the bindings. The hook's own matching says what becomes of it
//! under each policy.

use std::path::Path;

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Piece, Word};
use skillguard_format::bundle::Action;
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{joined, quoted};
use skillguard_judge::Certainty;
use skillguard_judge::matching::HTTP_PROGRAM;

use super::CallWitness;
use crate::testing::{Examination, examine};

/// The folder of the skill, in which the calls are made.
pub(super) const FOLDER: &str = "/skill";
/// Each call is matched against all bindings, so only this many are tried in one comparison.
const MAX_CALLS_TRIED: usize = 100;

pub(super) struct CallFinder<'p> {
    old: &'p Policy,
    new: &'p Policy,
    calls_tried: usize,
}

impl<'p> CallFinder<'p> {
    pub fn new(old: &'p Policy, new: &'p Policy) -> Self {
        CallFinder {
            old,
            new,
            calls_tried: 0,
        }
    }

    /// A call that the binding of `action` matches, if the two policies treat it differently.
    pub fn for_binding(&mut self, action: &Action, binding: &Binding) -> Option<CallWitness> {
        let Binding::Tool { name } = binding else {
            return self.for_line(sample_line(action, binding)?);
        };
        let treatments = [self.old, self.new].map(|policy| {
            let mut actions = policy.actions.iter();
            match actions.find(|action| action.bindings.contains(binding)) {
                Some(action) => format!("judged as {}", quoted(&action.name)),
                None => "unbound, which a hook lets through and the proxy denies".to_owned(),
            }
        });
        contrast(name.clone(), treatments)
    }

    /// A call of the program that no binding is meant for.
    pub fn for_program(&mut self, program: &str) -> Option<CallWitness> {
        self.for_line(format!("{} anything-else", shell_word(program)))
    }

    fn for_line(&mut self, line: String) -> Option<CallWitness> {
        self.calls_tried += 1;
        if self.calls_tried > MAX_CALLS_TRIED {
            return None;
        }
        let treatments = [treatment(self.old, &line)?, treatment(self.new, &line)?];
        contrast(line, treatments)
    }
}

fn contrast(call: String, [before, after]: [String; 2]) -> Option<CallWitness> {
    let sentence = format!("was {before}, and is now {after}");
    (before != after).then_some(CallWitness { call, sentence })
}

/// What a hook does with the command line, in words that follow "is".
fn treatment(policy: &Policy, line: &str) -> Option<String> {
    let Ok(Examination::Calls(calls)) = examine(line, policy, Path::new(FOLDER)) else {
        return None;
    };
    if calls.is_empty() {
        return Some("let through unjudged".to_owned());
    }
    let treatments = calls.iter().map(|call| {
        let action = quoted(&call.action);
        match &call.certainty {
            Certainty::Exact => format!("judged as {action}"),
            Certainty::Unresolved { .. } | Certainty::Possible { .. } => {
                format!("asked about as {action}")
            }
            Certainty::Unbound { verdict, .. } => {
                format!("an unbound call that gets `{}`", verdict.name())
            }
        }
    });
    Some(joined(treatments, " and "))
}

/// The text as one word of a command line.
fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| quoted(text), String::from)
}

/// The command line that has `skillc run` do the action, with these arguments.
pub(super) fn run_line(action: &Action, pairs: &[(String, String)]) -> String {
    let mut line = format!("skillc run {}", shell_word(&action.name));
    for (name, text) in pairs {
        line += &format!(" --arg {}", shell_word(&format!("{name}={text}")));
    }
    line
}

/// A word that a call might give for an argument of this shape.
pub(super) fn sample_text(shape: &Shape) -> String {
    let text = match shape {
        Shape::Any | Shape::String | Shape::Path => "x",
        Shape::Bool => "true",
        Shape::Number | Shape::Integer => "1",
        Shape::Url => "https://host.example/",
        Shape::DateTime => "2027-01-15T08:00:00Z",
        Shape::Object { .. } => "{}",
        Shape::OneOf(values) => match values.first() {
            Some(value) => return value.as_str().map_or(value.to_string(), str::to_owned),
            None => "x",
        },
        Shape::Either(shapes) => return sample_text(shapes.first().unwrap_or(&Shape::Any)),
        Shape::List(shape) | Shape::Bounded { shape, .. } | Shape::Matching { shape, .. } => {
            return sample_text(shape);
        }
    };
    text.to_owned()
}

/// A command line that has every word and flag of the binding, even the optional ones, and
/// a flag for its `...`.
fn sample_line(action: &Action, binding: &Binding) -> Option<String> {
    let template = binding.template().ok()?;
    let fill = |word: &Word| -> String {
        let pieces = word.pieces.iter().map(|piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Argument(name) => {
                let mut declared = action.args.iter().flat_map(Shape::fields);
                let field = declared.find(|field| field.name == *name);
                sample_text(field.map_or(&Shape::Any, |field| &field.shape))
            }
        });
        pieces.collect()
    };
    let positional = template.words.iter().map(fill);
    let flags = template.flags.iter().map(|flag| {
        let name = [flag.longest_name().to_owned()].into_iter();
        Vec::from_iter(name.chain(flag.value.as_ref().map(fill)))
    });
    let program = match binding {
        Binding::Script { path, .. } => format!("./{path}"),
        Binding::Command { template } => template.split_whitespace().next()?.to_owned(),
        Binding::Http { method, .. } => {
            let query = joined(flags.map(|parameter| parameter.join("=")), "&");
            let url = format!("https://{}?{query}", joined(positional, "/"));
            let url = shell_word(url.trim_end_matches('?'));
            return Some(format!("{HTTP_PROGRAM} -X {method} {url}"));
        }
        Binding::Tool { .. } => return None,
    };
    let words = [program]
        .into_iter()
        .chain(positional)
        .chain(flags.flatten())
        .chain(template.open.then(|| "--anything-else".to_owned()));
    Some(joined(words.map(|word| shell_word(&word)), " "))
}
