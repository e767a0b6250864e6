//! Which `http` bindings a request of curl meets.

use skillguard_format::binding::{Piece, Template};

use super::{Bindings, Bound, has_literals_in, winners};
use crate::call::Call;
use crate::old_matching::curl::HttpRequest;
use crate::old_matching::fit::{Extra, Fit, RUN_TIME};
use crate::old_matching::shell::{Command, Script};
use crate::old_matching::values::Filled;
use crate::old_matching::word::{UNKNOWN, Word, could_be};

impl Bindings<'_> {
    pub(super) fn of_request(
        &self,
        request: &HttpRequest,
        bound: &[Bound<'_>],
        command: &Command,
        script: &Script,
    ) -> Vec<Call> {
        let is_blind = request
            .location
            .iter()
            .all(|part| !part.text.contains(|c| c != UNKNOWN))
            && request.method.contains(UNKNOWN)
            || command.words[0].known().is_none();
        let located = |own: &Bound<'_>| {
            Fit::default().words(&own.template.words, &request.location, Extra::NoFit, &mut 0)
        };
        let fitting = |own: &Bound<'_>| {
            let hides_method = command
                .words
                .iter()
                .any(|word| word.splits && word.text.starts_with(UNKNOWN))
                && mentions_path(own, script);
            let has_method = hides_method
                || could_be(
                    &request.method,
                    own.template.target.trim_start_matches("http "),
                );
            let mut fit =
                located(own).filter(|_| has_method && (!is_blind || mentions_path(own, script)))?;
            fit.doubts.extend(
                request.doubts.iter().cloned().chain(
                    (hides_method || is_blind || request.method.contains(UNKNOWN))
                        .then(|| RUN_TIME.to_owned()),
                ),
            );
            fit.values.extend(request.body.iter().cloned());
            with_query(fit, &own.template, &request.query)
        };
        let fits: Vec<_> = bound
            .iter()
            .filter_map(|own| Some((own, fitting(own)?)))
            .collect();
        let host = |text: &str| text.split(':').next().map(str::to_owned);
        let is_bound_host = bound.iter().any(|own| {
            matches!(own.template.words[0].pieces.as_slice(), [Piece::Literal(own)] if host(own) == host(&request.location[0].text))
        });
        let only_reads = matches!(request.method.as_str(), "GET" | "HEAD")
            && request.doubts.is_empty()
            && !request.has_body;
        match fits.is_empty()
            && is_bound_host
            && !(only_reads
                && (request.query.is_empty() || bound.iter().all(|own| located(own).is_none())))
        {
            true => Vec::from_iter(self.unmatched("curl", command)),
            false => winners(fits, command),
        }
    }
}

fn mentions_path(bound: &Bound<'_>, script: &Script) -> bool {
    has_literals_in(&bound.template.words[1..], &script.text)
}

fn with_query(mut fit: Fit, template: &Template, query: &[(String, Word)]) -> Option<Fit> {
    let pattern = |name: &String| {
        template
            .flags
            .iter()
            .find(|flag| flag.names.contains(name))?
            .value
            .as_ref()
    };
    for (name, value) in query {
        match (pattern(name), value.known()) {
            _ if name.contains(UNKNOWN)
                || query.iter().filter(|(other, _)| other == name).count() > 1 =>
            {
                fit.doubts.push(format!(
                    "the parameter `{}` is repeated or unknown",
                    Word::new(name).shown()
                ));
            }
            (Some(pattern), _) => fit = fit.word(pattern, value)?,
            (None, Some(text)) => fit
                .values
                .push((name.clone(), Filled::Text(text.to_owned()))),
            (None, None) => fit.doubts.push(RUN_TIME.to_owned()),
        }
    }
    let missing = template
        .flags
        .iter()
        .flat_map(|flag| &flag.names)
        .filter(|name| query.iter().all(|(given, _)| given != *name));
    fit.doubts
        .extend(missing.map(|name| format!("the parameter `{name}` is missing")));
    Some(fit)
}
