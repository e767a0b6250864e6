//! Which `http` bindings a request meets.

use skillguard_format::binding::{
    self, ANY_METHOD, Binding, Piece, Target, Template, base_variable,
};
use skillguard_format::spelling::quoted;
use skillguard_observe::{BodyValue, Hints, Kind, Request, Word, plain_host};

use super::certainty::{shown, winning_calls};
use super::command::has_literals;
use super::fit::{Fit, fills_nothing};
use super::fit_words::Extra;
use super::naming::{Naming, program_naming};
use super::sorting::{Line, Positional};
use super::values::Filled;
use super::variables::Resolved;
use super::{Bindings, HTTP_PROGRAM, Step};
use crate::call::Call;

const READING_METHODS: [&str; 2] = ["GET", "HEAD"];

/// The template of a request, with its host as servers compare it. Any other stays as it is.
pub(super) fn with_plain_host(mut template: Template) -> Template {
    fn make_plain(pieces: &mut [Piece]) {
        let is_whole = pieces.len() == 1;
        for piece in pieces {
            match piece {
                Piece::Literal(host) if is_whole => *host = plain_host(host),
                Piece::Literal(part) => part.make_ascii_lowercase(),
                Piece::Choice(choices) => choices.iter_mut().for_each(|choice| make_plain(choice)),
                Piece::Argument(_) | Piece::AnyText | Piece::AnyWords => {}
            }
        }
    }
    if let (Target::Request(_), Some(host)) = (&template.target, template.words.first_mut()) {
        make_plain(&mut host.pieces);
    }
    template
}

/// Whether the binding is for this host, on any port. A template's first word is its host, and one that
/// is an argument or a bare `*` is for none.
fn is_for_host(template: &Template, host: &str) -> bool {
    let pattern = template.words.first().filter(|word| fills_nothing(word));
    let mut choices = pattern.into_iter().flat_map(binding::Word::globs);
    choices.any(|choice| {
        let has_name = choice.filled("").contains(|c: char| c != ':');
        has_name
            && choice
                .map(|text| without_port(text).to_owned())
                .matches(without_port(host))
    })
}

/// The method that the template asks for, unless any will do.
fn method_of(template: &Template) -> Option<&str> {
    match &template.target {
        Target::Request(method) if method != ANY_METHOD => Some(method),
        _ => None,
    }
}

fn without_port(host: &str) -> &str {
    host.split(':').next().unwrap_or(host)
}

/// How the host and the path fit.
fn fit_place(template: &Template, request: &Request) -> Option<Fit> {
    let words = [&request.host].into_iter().chain(&request.path);
    let words: Vec<_> = words.cloned().map(Positional::plain).collect();
    let mut fit = Fit::default().with_words(&template.words, &words, Extra::NoFit)?;
    // The parts of a path are no verbs.
    fit.is_wide = false;
    // An unknown part of a URL may hold a `/`, a `?` or a `&`.
    fit.may_change_values = request.url.known().is_none();
    Some(fit)
}

/// Whether the request's unknown host may be this binding's. There must be some sign of that, or every
/// read of `"$URL"` would be asked about.
fn may_have_host(template: &Template, request: &Request, step: Step<'_>) -> bool {
    let hints = step.observed.observation.hints([&request.host]);
    let pattern = template.words.first().filter(|word| fills_nothing(word));
    pattern.is_some_and(|pattern| {
        let mut names = pattern
            .globs()
            .map(|host| without_port(&host.filled("")).to_owned());
        names.any(|name| !name.is_empty() && hints.contain(&name))
            || request.host.has_known_text()
                && Fit::default().with_word(pattern, &request.host).is_some()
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
        .map_while(binding::Word::literal)
        .collect();
    request.host.starts_unknown()
        && (0..start.len()).any(|skipped| {
            let wanted = &start[skipped..];
            let given = request.path.iter().take(wanted.len()).map(Word::known);
            given.eq(wanted.iter().copied().map(Some))
        })
}

/// Whether an `except` matches the request, whatever its unknown parts turn out to be.
pub(super) fn is_surely(template: &Template, request: &Request) -> bool {
    let is_plain = |fit: Fit| !fit.is_guess && fit.doubts.is_empty();
    matches!(template.target, Target::Request(_))
        && method_of(template).is_none_or(|method| request.method.is(method) && !request.may_have_hidden_options)
        // An unknown part of a path may be `..`.
        && request.host.known().is_some()
        && request.path.iter().all(|part| part.known().is_some())
        && fit_place(template, request).and_then(|fit| with_query(fit, template, &request.query)).is_some_and(is_plain)
}

/// How the request fits a binding whose `variable` has got another value: under any host and folder.
pub(super) fn fit_below_any_base(
    binding: &Binding,
    variable: &str,
    request: &Request,
) -> Option<Fit> {
    let Binding::Http { method, url, .. } = binding else {
        return None;
    };
    let (_, rest) = base_variable(url).filter(|(name, _)| *name == variable)?;
    let anywhere = Binding::Http {
        method: method.clone(),
        url: format!("https://*/**{rest}"),
        except: Vec::new(),
    };
    let template = anywhere.template().ok()?;
    let has_method = method_of(&template).is_none_or(|method| request.method.could_be(method));
    let fit = fit_place(&template, request).filter(|_| has_method)?;
    Some(fit.with_doubt(format!("`{variable}` has another value than was pinned")))
}

/// With `is_for_action`, any change at an unknown address may be this one. A read is too common for
/// that, and a short rule would ask about every such change.
pub(super) fn fit_request(
    template: &Template,
    request: &Request,
    is_for_action: bool,
    step: Step<'_>,
) -> Option<Fit> {
    let method = method_of(template);
    if method.is_some_and(|method| !request.method.could_be(method))
        && !request.may_have_hidden_options
    {
        return None;
    }
    let mut fit = fit_place(template, request)?;
    let has_method = method.is_none_or(|method| request.method.is(method));
    let only_reads = READING_METHODS
        .iter()
        .any(|method| request.method.is(method));
    let is_same_change = is_for_action && has_method && !only_reads;
    if !is_same_change && !request.host.has_known_text() && fit.literals == 0 {
        let hints = step.observed.observation.hints([&request.url]);
        let path = &template.words[1..];
        let has_path =
            path.iter().any(|word| word.literal().is_some()) && has_literals(path, &hints);
        if !has_path && !may_have_host(template, request, step) {
            return None;
        }
    }
    fit.is_guess |= !has_method;
    fit.may_change_values |= request.may_have_hidden_options;
    fit.may_change_values |= request.body.iter().any(|piece| piece.known().is_none());
    fit.doubts.extend_from_slice(&request.doubts);
    let in_path = fit.values.clone();
    for (name, value) in &request.members {
        if let Some((_, given)) = in_path.iter().find(|(placeholder, _)| placeholder == name) {
            let is_same = matches!((given, value), (Filled::Text(text), BodyValue::Json(json))
                if json == text || *json == quoted(text));
            if !is_same {
                fit.doubts.push(format!(
                    "the body gives `{name}` another value than the URL; if they are two things, \
                     rename `{{{name}}}` in the binding"
                ));
            }
            continue;
        }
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
            .find(|flag| flag.names.iter().any(|name| name.matches(text)));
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
        if !query
            .iter()
            .any(|(given, _)| given.known().is_some_and(|given| name.matches(given)))
        {
            let name = name.filled("*");
            fit = fit.with_doubt(format!("the parameter `{name}` is missing"));
        }
    }
    Some(fit)
}

impl Bindings<'_> {
    pub(super) fn calls_of_request(&self, resolved: &Resolved, step: Step<'_>) -> Vec<Call> {
        let observation = step.observed.observation;
        let request = match &step.operation.kind {
            _ if self.requests.is_empty() => return Vec::new(),
            Kind::Request(request) => resolved.request(step, request),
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
            | Kind::Contact(_)
            | Kind::Statement(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => return Vec::new(),
        };

        let mut fits = Vec::new();
        for bound in self
            .requests
            .iter()
            .filter(|bound| !bound.exceptions.take_request(request))
        {
            let mut changed = resolved.changed.iter();
            let elsewhere =
                changed.find_map(|variable| fit_below_any_base(bound.binding, variable, request));
            let fit = elsewhere.or_else(|| fit_request(&bound.template, request, true, step));
            fits.extend(fit.map(|fit| (bound, fit)));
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
            Some(host) => templates().any(|one| is_for_host(one, host)),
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
        let line = self.program_line(HTTP_PROGRAM);
        let client = step
            .operation
            .parent
            .map(|parent| &step.observed.observation.operations[parent].kind);
        let is_excepted = line.is_some_and(|line| {
            line.exceptions.take_request(request)
                || matches!(client, Some(Kind::Run(run)) if line.exceptions.take_command(Line::new(HTTP_PROGRAM, &run.arguments)))
        });
        if !is_bound_host || only_reads || is_excepted {
            return None;
        }
        let is_sure = request.host.known().is_some() && !step.only_may_happen();
        self.unbound(HTTP_PROGRAM, line, is_sure, step)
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
