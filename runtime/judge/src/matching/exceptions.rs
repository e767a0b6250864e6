//! The patterns after an `except`. They permit, so they are read narrowly.

use skillguard_format::binding::{Binding, Flag, Target, Template, ToolName, escaped};
use skillguard_observe::{Kind, Operation, Request, Word};

use super::fit::permits;
use super::http::{is_surely, with_plain_host};
use super::sorting::Line;
use super::tool::ToolMatch;

/// The patterns of one binding, or of one `program` line.
pub(super) struct Exceptions(Vec<Template>);

impl Exceptions {
    /// `parse` reads one of the patterns.
    pub fn new(
        patterns: &[String],
        parse: impl Fn(&str) -> Result<Template, String>,
    ) -> Result<Exceptions, String> {
        let templates = patterns
            .iter()
            .map(|pattern| parse(pattern).map(with_plain_host));
        templates.collect::<Result<_, _>>().map(Exceptions)
    }

    /// Those of a binding that has this template. `value_of` gives the pinned variables.
    pub fn of(
        binding: &Binding,
        template: &Template,
        value_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Exceptions, String> {
        let exceptions = Exceptions::new(binding.except(), |pattern| {
            binding.exception(pattern, value_of)
        })?;
        Ok(exceptions.knowing_switches_of(template))
    }

    /// Tells each open pattern of the switches that its binding declares. They take no value, so they
    /// cannot hide a flag that stands after them.
    fn knowing_switches_of(mut self, binding: &Template) -> Exceptions {
        for template in self.0.iter_mut().filter(|template| template.open) {
            for switch in binding.flags.iter().filter(|flag| flag.value.is_none()) {
                let mut names = template.flags.iter().flat_map(|flag| &flag.names);
                if !names.any(|name| switch.names.iter().any(|other| other.overlaps(name))) {
                    template.flags.push(Flag {
                        optional: true,
                        ..switch.clone()
                    });
                }
            }
        }
        self
    }

    pub fn take_command(&self, line: Line<'_>) -> bool {
        self.0.iter().any(|template| {
            let is_of_program = match &template.target {
                Target::Programs(names) => {
                    names.iter().any(|name| name.matches_program(line.program))
                }
                Target::Script(_) => true,
                Target::Request(_) | Target::Tools(_) => false,
            };
            is_of_program && permits(template, line)
        })
    }

    pub fn take_request(&self, request: &Request) -> bool {
        self.0.iter().any(|template| is_surely(template, request))
    }

    pub fn take_tool(&self, is_tool: &dyn Fn(&ToolName) -> ToolMatch) -> bool {
        self.0.iter().any(|template| match &template.target {
            Target::Tools(names) => names
                .iter()
                .any(|name| name.is_for_others() || is_tool(name) == ToolMatch::Is),
            Target::Script(_) | Target::Programs(_) | Target::Request(_) => false,
        })
    }
}

/// The pattern of just this text. There is none for text with a space or a bracket, and a wildcard in
/// its place would take other calls too.
fn spelled(text: &str) -> Option<String> {
    let has_no_spelling = ["", "..."].contains(&text)
        || text.contains(|c: char| c.is_whitespace() || "{}[]".contains(c));
    (!has_no_spelling).then(|| escaped(text))
}

fn spelled_words<'w>(words: impl Iterator<Item = &'w Word>, between: &str) -> Option<String> {
    let words: Option<Vec<_>> = words.map(|word| spelled(word.known()?)).collect();
    Some(words?.join(between))
}

/// A pattern that takes the operation and no other, if there is one.
pub(super) fn pattern_for(operation: &Operation) -> Option<String> {
    match &operation.kind {
        Kind::Run(run) => {
            let program = run.program.file_name();
            let pattern = spelled_words([&program].into_iter().chain(run.arguments.iter()), " ")?;
            let template = Binding::command(pattern.clone()).template().ok()?;
            permits(&template, Line::new(program.known()?, &run.arguments)).then_some(pattern)
        }
        // A pattern takes any further parameters, so none spells just one query.
        Kind::Request(request) if request.query.is_empty() => {
            let place = spelled_words([&request.host].into_iter().chain(&request.path), "/")?;
            Some(format!("{} https://{place}", request.method.known()?))
        }
        Kind::Tool(tool) => spelled(&tool.name),
        _ => None,
    }
}
