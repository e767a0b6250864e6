//! Finds a call that shows a change to the bindings. The hook's own matching says what becomes of it
//! under each policy.

use std::path::Path;

use serde_json::json;
use skillguard_format::Policy;
use skillguard_format::binding::{ANY_METHOD, Binding, Piece, Target, Template, Word};
use skillguard_format::bundle::Action;
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{joined, quoted};
use skillguard_judge::matching::HTTP_PROGRAM;
use skillguard_judge::{Call, Certainty};

use super::CallWitness;
use super::activities::sample_lines;
use crate::testing::{Conversation, Examination};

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
        if let Some(activity) = binding.activity() {
            let mut lines = sample_lines(activity.kind, activity.included()).into_iter();
            return lines.find_map(|line| self.contrast(Sample::Line(line)));
        }
        let template = binding.template().ok()?;
        let program = match binding {
            Binding::Command { template, .. } => template.split_whitespace().next(),
            _ => None,
        };
        let samples = samples(&template, action.args.as_ref(), program, binding.variable());
        samples.into_iter().find_map(|sample| self.contrast(sample))
    }

    /// The same for a pattern that fills no arguments.
    pub fn for_template(&mut self, template: &Template) -> Option<CallWitness> {
        samples(template, None, None, None)
            .into_iter()
            .find_map(|sample| self.contrast(sample))
    }

    /// A call that the pattern matches, and to which the short rules now give a milder verdict.
    pub fn for_looser_rule(&mut self, template: &Template) -> Option<CallWitness> {
        self.looser_among(samples(template, None, None, None))
    }

    /// The same, among these command lines.
    pub fn for_looser_lines(&mut self, lines: Vec<String>) -> Option<CallWitness> {
        self.looser_among(lines.into_iter().map(Sample::Line).collect())
    }

    fn looser_among(&mut self, samples: Vec<Sample>) -> Option<CallWitness> {
        let strictest = |policy, sample: &Sample| {
            let verdicts =
                sample
                    .calls(policy)?
                    .into_iter()
                    .filter_map(|call| match call.certainty {
                        Certainty::Ruled { verdict, .. } => Some(verdict),
                        _ => None,
                    });
            verdicts.max()
        };
        let looser = samples.into_iter().find(|sample| {
            self.may_try() && strictest(self.new, sample) < strictest(self.old, sample)
        })?;
        self.contrast(looser)
    }

    /// A call of the program that no binding is meant for.
    pub fn for_program(&mut self, program: &str) -> Option<CallWitness> {
        self.contrast(Sample::Line(format!(
            "{} anything-else",
            shell_word(program)
        )))
    }

    fn may_try(&mut self) -> bool {
        self.calls_tried += 1;
        self.calls_tried <= MAX_CALLS_TRIED
    }

    fn contrast(&mut self, sample: Sample) -> Option<CallWitness> {
        if !self.may_try() {
            return None;
        }
        let (before, after) = (sample.treatment(self.old)?, sample.treatment(self.new)?);
        let sentence = format!("was {before}, and is now {after}");
        let (Sample::Line(call) | Sample::Tool(call)) = sample;
        (before != after).then_some(CallWitness { call, sentence })
    }
}

/// A call that is tried under both policies.
enum Sample {
    Line(String),
    /// The name of a tool.
    Tool(String),
}

impl Sample {
    fn calls(&self, policy: &Policy) -> Option<Vec<Call>> {
        let mut conversation = Conversation::in_folder(Path::new(FOLDER));
        let examination = match self {
            Sample::Line(line) => conversation.examine(line, policy),
            Sample::Tool(name) => conversation.examine_tool(name, &json!({}), policy),
        };
        match examination.ok()? {
            Examination::Calls(calls) => Some(calls),
            Examination::Refused(_) => None,
        }
    }

    /// What a hook does with it, in words that follow "is".
    fn treatment(&self, policy: &Policy) -> Option<String> {
        let calls = self.calls(policy)?;
        if calls.is_empty() {
            return Some(match self {
                Sample::Line(_) => "let through unjudged".to_owned(),
                Sample::Tool(_) => {
                    "unbound, which a hook lets through and the proxy denies".to_owned()
                }
            });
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
                Certainty::Ruled { verdict, .. } => {
                    format!("given `{}` by the rule {action}", verdict.name())
                }
            }
        });
        Some(joined(treatments, " and "))
    }
}

/// The text as one word of a command line.
pub(super) fn shell_word(text: &str) -> String {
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

/// Calls that the template matches: one for each position among its choices. `program` is how a command
/// spells its program, and `variable` what a URL starts with.
fn samples(
    template: &Template,
    args: Option<&Shape>,
    program: Option<&str>,
    variable: Option<&str>,
) -> Vec<Sample> {
    let of_target = match &template.target {
        Target::Programs(names) => names.len(),
        Target::Tools(names) => names.len(),
        Target::Script(_) | Target::Request(_) => 1,
    };
    let values = template.flags.iter().flat_map(|flag| &flag.value);
    let of_words = template
        .words
        .iter()
        .chain(values)
        .map(|word| word.choices().len());
    let of_flags = template.flags.iter().map(|flag| flag.names.len());
    let count = of_words.chain(of_flags).fold(of_target, usize::max);
    let program = program.filter(|program| !program.contains(['|', '*']));
    let sampler = |choice| Sampler {
        template,
        args,
        choice,
    };
    (0..count)
        .filter_map(|choice| sampler(choice).sample(program, variable))
        .collect()
}

/// Makes one call that has every word and flag of a template, even the optional ones, and a flag for
/// its `...`.
struct Sampler<'a> {
    template: &'a Template,
    args: Option<&'a Shape>,
    /// Which one to take wherever there are several. Where there are fewer, the last is taken.
    choice: usize,
}

impl Sampler<'_> {
    fn chosen<'c, T>(&self, choices: &'c [T]) -> Option<&'c T> {
        choices.get(self.choice).or(choices.last())
    }

    fn fill(&self, word: &Word) -> String {
        let pieces = self.chosen(word.choices()).into_iter().flatten();
        let texts = pieces.map(|piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Argument(name) => {
                let mut declared = self.args.into_iter().flat_map(Shape::fields);
                let field = declared.find(|field| field.name == *name);
                sample_text(field.map_or(&Shape::Any, |field| &field.shape))
            }
            Piece::AnyText | Piece::AnyWords | Piece::Choice(_) => "x".to_owned(),
        });
        texts.collect()
    }

    fn sample(&self, program: Option<&str>, variable: Option<&str>) -> Option<Sample> {
        let template = self.template;
        let positional = template.words.iter().map(|word| self.fill(word));
        let flags = template.flags.iter().map(|flag| {
            // The longest spelling comes first, since it reads best.
            let mut names = Vec::from_iter(flag.names.iter().map(|name| name.filled("x")));
            names.sort_by_key(|name| std::cmp::Reverse(name.len()));
            let name = self.chosen(&names).cloned().into_iter();
            Vec::from_iter(name.chain(flag.value.as_ref().map(|value| self.fill(value))))
        });
        let program = match &template.target {
            Target::Script(path) => format!("./{path}"),
            Target::Programs(names) => {
                program.map_or(self.chosen(names)?.filled("x"), str::to_owned)
            }
            Target::Request(method) => {
                let method = if method == ANY_METHOD { "POST" } else { method };
                let query = joined(flags.map(|parameter| parameter.join("=")), "&");
                let url = format!("https://{}?{query}", joined(positional, "/"));
                let url = url.trim_end_matches('?');
                let after_base = variable
                    .and_then(|name| Some((name, url.strip_prefix(&Binding::stand_in_url(name))?)));
                let url = match after_base {
                    Some((name, rest)) => format!("\"${name}\"{}", shell_word(rest)),
                    None => shell_word(url),
                };
                return Some(Sample::Line(format!("{HTTP_PROGRAM} -X {method} {url}")));
            }
            Target::Tools(names) => return Some(Sample::Tool(self.chosen(names)?.filled("x"))),
        };
        let words = [program]
            .into_iter()
            .chain(positional)
            .chain(flags.flatten())
            .chain(template.open.then(|| "--anything-else".to_owned()));
        Some(Sample::Line(joined(
            words.map(|word| shell_word(&word)),
            " ",
        )))
    }
}
