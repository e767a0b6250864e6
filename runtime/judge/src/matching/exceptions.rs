//! The patterns after an `except`. They permit, so they are read narrowly.

use skillguard_format::binding::{Binding, Target, Template, ToolName, escaped};
use skillguard_format::spelling::joined;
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

/// A pattern that takes the operation and little else, if there is one.
pub(super) fn pattern_for(operation: &Operation) -> Option<String> {
    let plain =
        |text: &str| escaped(text).replace(|c: char| c.is_whitespace() || "{}[]".contains(c), "*");
    let spelled = |word: &Word| {
        word.known()
            .filter(|text| !text.is_empty())
            .map_or("*".to_owned(), plain)
    };
    match &operation.kind {
        Kind::Run(run) => {
            let program = run.program.file_name();
            let pattern = joined(
                [&program]
                    .into_iter()
                    .chain(run.arguments.iter())
                    .map(spelled),
                " ",
            );
            let template = Binding::command(pattern.clone()).template().ok()?;
            permits(&template, Line::new(program.known()?, &run.arguments)).then_some(pattern)
        }
        Kind::Request(request) => {
            let parts = [&request.host].into_iter().chain(&request.path);
            let parts: Option<Vec<_>> = parts.map(|part| part.known().map(plain)).collect();
            Some(format!(
                "{} https://{}",
                request.method.known()?,
                parts?.join("/")
            ))
        }
        Kind::Tool(tool) => Some(plain(&tool.name)),
        _ => None,
    }
}
