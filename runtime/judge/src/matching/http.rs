//! Which `http` bindings a request meets.

use skillguard_format::binding::{self, Piece, Template};
use skillguard_observe::{BodyValue, Hints, Kind, Request, Word};

use super::certainty::{shown, winning_calls};
use super::command::has_literals;
use super::fit::{Extra, Fit};
use super::naming::{Naming, program_naming};
use super::sorting::Positional;
use super::values::Filled;
use super::{Bindings, HTTP_PROGRAM, Step};
use crate::call::Call;

const READING_METHODS: [&str; 2] = ["GET", "HEAD"];

fn literal(pattern: &binding::Word) -> Option<&str> {
    match pattern.pieces.as_slice() {
        [Piece::Literal(text)] => Some(text),
        _ => None,
    }
}

/// A template's first word is its host, and the others are its path.
fn host_of(template: &Template) -> Option<&str> {
    literal(template.words.first()?)
}

fn without_port(host: &str) -> &str {
    host.split(':').next().unwrap_or(host)
}

/// How the host and the path fit.
fn fit_place(template: &Template, request: &Request) -> Option<Fit> {
    let words = [&request.host].into_iter().chain(&request.path);
    let words: Vec<_> = words.cloned().map(Positional::plain).collect();
    let mut fit = Fit::default().with_words(&template.words, &words, Extra::NoFit)?;
    // An unknown part of a URL may hold a `/`, a `?` or a `&`.
    fit.may_change_values = request.url.known().is_none();
    Some(fit)
}

/// Whether the request's unknown host may be this binding's. There must be some sign of that, or every
/// read of `"$URL"` would be asked about.
fn may_have_host(template: &Template, request: &Request, step: Step<'_>) -> bool {
    let hints = step.observed.observation.hints([&request.host]);
    host_of(template).is_some_and(|host| {
        hints.contain(without_port(host))
            || request.host.has_known_text() && request.host.could_be(host)
    })
}

/// Whether the request's path starts as the binding's does, as `$API/vms/7/stop` does for
/// `/api/vms/{id}/start`. The unknown host may hold some of that start.
fn starts_like(template: &Template, request: &Request) -> bool {
    let folders = template
        .words
        .get(1..template.words.len().saturating_sub(1));
    let start: Vec<&str> = folders
        .unwrap_or_default()
        .iter()
        .map_while(literal)
        .collect();
    request.host.starts_unknown()
        && (0..start.len()).any(|skipped| {
            let wanted = &start[skipped..];
            let given = request.path.iter().take(wanted.len()).map(Word::known);
            given.eq(wanted.iter().copied().map(Some))
        })
}

fn fit_request(template: &Template, request: &Request, step: Step<'_>) -> Option<Fit> {
    let method = template.target.trim_start_matches("http ");
    if !request.method.could_be(method) && !request.may_have_hidden_options {
        return None;
    }
    let mut fit = fit_place(template, request)?;
    // Any change at an unknown address may be this one. A read is too common for that.
    let is_same_change = request.method.is(method) && !READING_METHODS.contains(&method);
    if !is_same_change && !request.host.has_known_text() && fit.literals == 0 {
        let hints = step.observed.observation.hints([&request.url]);
        let path = &template.words[1..];
        let has_path =
            path.iter().any(|word| literal(word).is_some()) && has_literals(path, &hints);
        if !has_path && !may_have_host(template, request, step) {
            return None;
        }
    }
    fit.is_guess |= !request.method.is(method);
    fit.may_change_values |= request.may_have_hidden_options;
    fit.may_change_values |= request.body.iter().any(|piece| piece.known().is_none());
    fit.doubts.extend_from_slice(&request.doubts);
    for (name, value) in &request.members {
        let filled = match value {
            BodyValue::Json(json) => Filled::Json(json.clone()),
            BodyValue::Unknown => Filled::Unknown,
        };
        fit.values.push((name.clone(), filled));
    }
    with_query(fit, template, &request.query)
}

/// A template's flags are the parameters of its query.
fn with_query(mut fit: Fit, template: &Template, query: &[(Word, Word)]) -> Option<Fit> {
    for (name, value) in query {
        let Some(text) = name.known() else {
            continue;
        };
        let flag = template
            .flags
            .iter()
            .find(|flag| flag.names.iter().any(|name| name == text));
        if query
            .iter()
            .filter(|(other, _)| other.is(text))
            .nth(1)
            .is_some()
        {
            fit = fit.with_doubt(format!("the parameter `{}` is repeated", shown(name)));
        } else if let Some(pattern) = flag.and_then(|flag| flag.value.as_ref()) {
            fit = fit.with_word(pattern, value)?;
        } else {
            let filled = value
                .known()
                .map_or(Filled::Unknown, |text| Filled::Text(text.to_owned()));
            fit.values.push((text.to_owned(), filled));
        }
    }
    for name in template.flags.iter().flat_map(|flag| &flag.names) {
        if !query.iter().any(|(given, _)| given.is(name)) {
            fit = fit.with_doubt(format!("the parameter `{name}` is missing"));
        }
    }
    Some(fit)
}

impl Bindings<'_> {
    pub(super) fn calls_of_request(&self, step: Step<'_>) -> Vec<Call> {
        let observation = step.observed.observation;
        let request = match &step.operation.kind {
            _ if self.requests.is_empty() => return Vec::new(),
            Kind::Request(request) => request,
            Kind::Evaluate(code) if code.may_start_programs => {
                return self.requests_by_hints(&observation.hints([&code.text]), step);
            }
            Kind::Run(run) if run.program.known().is_none() => {
                let naming = program_naming(HTTP_PROGRAM, run, step.operation, observation);
                if !matches!(naming, Some(Naming::Could | Naming::Hinted)) {
                    return Vec::new();
                }
                return self.requests_by_hints(&observation.hints(run.words()), step);
            }
            Kind::Evaluate(_)
            | Kind::Run(_)
            | Kind::Read(_)
            | Kind::Write(_)
            | Kind::Delete(_)
            | Kind::Link(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => return Vec::new(),
        };

        let mut fits = Vec::new();
        for bound in &self.requests {
            fits.extend(fit_request(&bound.template, request, step).map(|fit| (bound, fit)));
        }
        if fits.is_empty() {
            return Vec::from_iter(self.unbound_request(request, step));
        }
        let why_unsure = step.only_may_happen().then_some("it may make this request");
        winning_calls(fits, why_unsure, step)
    }

    /// Any request to a bound host is guarded, but for a plain read.
    fn unbound_request(&self, request: &Request, step: Step<'_>) -> Option<Call> {
        let templates = || self.requests.iter().map(|bound| &bound.template);
        let is_bound_host = match request.host.known() {
            Some(host) => templates()
                .filter_map(host_of)
                .any(|bound| without_port(bound) == without_port(host)),
            None => templates()
                .any(|one| may_have_host(one, request, step) || starts_like(one, request)),
        };
        // A query on a bound path may do what a body would.
        let has_arguments = !request.members.is_empty()
            || request.body.iter().any(|piece| piece.known().is_none())
            || !request.query.is_empty()
                && templates().any(|one| fit_place(one, request).is_some_and(|fit| !fit.is_guess));
        let only_reads = READING_METHODS
            .iter()
            .any(|method| request.method.is(method))
            && request.doubts.is_empty()
            && !request.may_have_hidden_options
            && !has_arguments;
        if !is_bound_host || only_reads {
            return None;
        }
        let is_sure = request.host.known().is_some() && !step.only_may_happen();
        self.unbound(HTTP_PROGRAM, is_sure, step)
    }

    /// Text that cannot be read may make the requests that it mentions.
    fn requests_by_hints(&self, hints: &Hints<'_>, step: Step<'_>) -> Vec<Call> {
        if !hints.mention(HTTP_PROGRAM) {
            return Vec::new();
        }
        let mentioned = self
            .requests
            .iter()
            .filter(|bound| has_literals(&bound.template.words[1..], hints));
        let any_values = Fit {
            may_change_values: true,
            ..Fit::default()
        };
        let fits = mentioned.map(|bound| (bound, any_values.clone())).collect();
        winning_calls(
            fits,
            Some("text that is known only at run time may make this request"),
            step,
        )
    }
}
