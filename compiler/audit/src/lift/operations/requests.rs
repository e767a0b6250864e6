//! What an HTTP request in shell code means.

use skillguard_observe::{Kind, Request, program_name};

use super::{Context, Form, Usage};
use crate::conduct::{Conduct, RequestPlace};
use crate::lift::site::Site;

impl Context<'_> {
    pub(super) fn usage_of_request(&self, request: &Request, index: usize) -> Option<Usage> {
        let operation = self.tree.operation(index);
        let client = operation.parent?;
        // Beside a URL that can be read, a word such as `"${HEADERS[@]}"` is more likely options.
        if !request.url.has_known_text() && self.tree.children(client).any(has_readable_url) {
            return None;
        }
        let place = RequestPlace::of(request);
        let name = match &place.host {
            Some(host) => format!("{} {host}{}", place.method, place.path),
            None if place.path.is_empty() => {
                let client = program_name(&self.tree.run(client)?.program.to_string());
                format!("{client} -X {}", place.method)
            }
            None => format!("{} {}", place.method, place.path),
        };
        let taints = self.flow.taints_sent_by(request, operation);
        let mut site = Site::of_request((self.place)(operation), &name, request, taints);
        if let Some(shown) = self.setting.command_of(operation)
            && site.conduct == Conduct::Unclear
        {
            site.set_conduct_of_request(shown.described_conduct());
        }
        Some(Usage {
            operation: index,
            site,
            form: Form::Request(place),
        })
    }
}

fn has_readable_url(kind: &Kind) -> bool {
    matches!(kind, Kind::Request(request) if request.url.has_known_text())
}
