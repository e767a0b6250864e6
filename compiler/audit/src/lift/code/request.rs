//! Reads calls that make an HTTP request.

use tree_sitter::Node;

use super::calls::FunctionCall;
use super::reader::Reader;
use super::syntax::children;
use super::value::Value;
use crate::lift::commands::{effect_of_request, is_suspect_host};
use crate::lift::site::{Taint, Taints};

/// The arguments of a request are read a second time. These limits keep that from taking long where
/// requests stand inside one another.
const MAX_REREAD_CHILDREN: usize = 20;
const MAX_REREAD_DEPTH: usize = 40;

impl Reader<'_> {
    /// Records the request, and gives its reply. `method` is known if the function's name tells it.
    pub fn request(&mut self, call: &FunctionCall<'_>, method: Option<&'static str>) -> Value {
        let method = method.unwrap_or_else(|| self.method_in_arguments(call));
        let mut words = call.arguments.iter().map(|argument| argument.value.word());
        let url = words.find(|word| word.contains('/')).unwrap_or_default();
        let mut pieces = url.rsplit("://").next().unwrap_or("").split(['/', '?']);
        let host = pieces.next().unwrap_or("");
        let path: Vec<_> = pieces.collect();

        let effect = effect_of_request(method, &path);
        let taints = self.sent_taints(call);
        let site = self.add_site(call.node, &call.name, effect, taints);
        site.has_suspect_host = is_suspect_host(host);
        // urllib's `Request` only describes a request, so it has no reply.
        if call.name.ends_with("Request") {
            Value::default()
        } else {
            Value::tainted(Taint::Download(self.place(call.node)))
        }
    }

    /// The method that the call names in a string. Without one, a request with a body is a POST.
    fn method_in_arguments(&self, call: &FunctionCall<'_>) -> &'static str {
        let text = self.text(call.node);
        for method in ["DELETE", "POST", "PUT", "PATCH"] {
            if text.contains(&format!("\"{method}\"")) || text.contains(&format!("'{method}'")) {
                return method;
            }
        }
        let takes_body_second = call.name.starts_with("urllib") && !call.name.ends_with("retrieve");
        let second = call.arguments.get(1);
        let has_second = second.is_some_and(|second| second.node.kind() != "keyword_argument");
        if (takes_body_second && has_second) || text.contains("data=") {
            "POST"
        } else {
            "GET"
        }
    }

    /// The taints of what the request sends. Its headers and its login are left out, because a
    /// token there is how an API is meant to be used.
    fn sent_taints(&mut self, call: &FunctionCall<'_>) -> Taints {
        let mut options: Vec<Node<'_>> = Vec::new();
        for argument in &call.arguments {
            if argument.node.kind() == "object" {
                options.extend(children(argument.node));
            } else {
                options.push(argument.node);
            }
        }
        let site_count = self.sites.len();
        let mut taints = Taints::new();
        for option in options {
            let text = self.text(option);
            let is_login = text.starts_with("headers") || text.starts_with("auth");
            let is_small =
                option.named_child_count() < MAX_REREAD_CHILDREN && self.depth < MAX_REREAD_DEPTH;
            if is_small && !is_login {
                taints.extend(self.value(option).taints);
            }
        }
        // The sites in the arguments were recorded at the first reading.
        self.sites.truncate(site_count);
        taints
    }
}
