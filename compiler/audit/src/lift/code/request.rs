//! Reads calls that make an HTTP request.

use skillguard_observe::{Request, Word};

use super::function_call::FunctionCall;
use super::reader::Reader;
use super::value::{Value, unknown_word};
use crate::lift::site::{Site, Taint, Taints};

impl Reader<'_> {
    /// Records the request, and gives its reply. `method` is known if the function's name tells it.
    pub fn request(&mut self, call: &FunctionCall<'_>, method: Option<&'static str>) -> Value {
        let has_open_method = call.name.ends_with(".request")
            || call.option("method", self.source).is_some()
            || call.arguments.len() > 1 && call.name == "fetch";
        let method = method.unwrap_or_else(|| self.method_in_arguments(call));
        let request = Request::new(Word::new(method), &url_of(call));
        let taints = self.sent_taints(call);
        self.sites.push(Site::of_request(
            self.place(call.node),
            &call.name,
            &request,
            taints,
        ));
        self.reaches_out |= method != "GET" || has_open_method;
        // urllib's `Request` only describes a request, so it has no reply.
        if call.name.ends_with("Request") {
            Value::default()
        } else {
            Value::tainted(Taint::Download(self.place(call.node)))
        }
    }

    /// The method that the call names. Without one, a request with a body is a POST.
    fn method_in_arguments(&self, call: &FunctionCall<'_>) -> &'static str {
        // The option may choose among several, as in `method: isNew ? "POST" : "PUT"`.
        let option = call.option("method", self.source);
        let option_text = option.map_or("", |option| self.text(option.node));
        for method in ["DELETE", "POST", "PUT", "PATCH"] {
            let mut arguments = call.arguments.iter().chain(option);
            if option_text.contains(method) || arguments.any(|one| one.value.word().is(method)) {
                return method;
            }
        }
        let takes_body_second = call.name.starts_with("urllib") && !call.name.ends_with("retrieve");
        let second = call.arguments.get(1);
        let has_second = second.is_some_and(|second| second.keyword(self.source).is_none());
        if (takes_body_second && has_second) || call.option("data", self.source).is_some() {
            "POST"
        } else {
            "GET"
        }
    }

    /// The taints of what the request sends. Its headers and its login are left out, because a
    /// token there is how an API is meant to be used.
    fn sent_taints(&self, call: &FunctionCall<'_>) -> Taints {
        let mut taints = Taints::new();
        for argument in call.flat_arguments() {
            let text = self.text(argument.node);
            if !text.starts_with("headers") && !text.starts_with("auth") {
                taints.extend(argument.value.taints.iter().cloned());
            }
        }
        taints
    }
}

/// The first argument with a `/` in it. A client may be given only a path, and know the host
/// itself.
fn url_of(call: &FunctionCall<'_>) -> Word {
    let mut words = call.arguments.iter().map(|argument| argument.value.word());
    match words.find(|word| word.to_string().contains('/')) {
        Some(path) if path.known_start().starts_with('/') => {
            Word::join([&unknown_word(), &path], "")
        }
        Some(url) => url,
        None => unknown_word(),
    }
}
