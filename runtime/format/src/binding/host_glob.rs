//! The hosts in a binding such as `sends "*.acme.example"`.

use super::Glob;

const FORMS: &str = "a host is written as `docs.example`, `*.example` or `*`";

/// A host, the hosts below a domain, or every host. It is for any port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostGlob(Glob);

impl HostGlob {
    pub fn parse(written: &str) -> Result<HostGlob, String> {
        let host = written.trim_end_matches('.').to_lowercase();
        let name = host.strip_prefix("*.").unwrap_or(&host);
        let is_label = |label: &str| {
            let is_allowed = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
            !label.is_empty() && label.chars().all(is_allowed)
        };
        let in_brackets = host
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        let is_address = in_brackets.is_some_and(|text| text.parse::<std::net::Ipv6Addr>().is_ok());
        if host == "*" || is_address || name.split('.').all(is_label) {
            Ok(HostGlob(Glob::parse(&host)))
        } else if host.contains([':', '/']) {
            Err(format!("{FORMS}, with no scheme, port or path"))
        } else {
            Err(format!(
                "{FORMS}; put a comma between several, each in its own quotes"
            ))
        }
    }

    pub fn glob(&self) -> &Glob {
        &self.0
    }

    pub(super) fn covers(&self, other: &HostGlob) -> bool {
        self.0.covers(&other.0)
    }
}
