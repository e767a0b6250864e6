//! The rules on hosts, as the proxy applies them.

use std::net::IpAddr;

use skillguard_format::binding::{Activity, Glob};

/// A rule that denies fetching or sending.
pub(super) struct HostRule {
    /// What the report and a refusal call it.
    pub title: String,
    pub kind: Activity,
    pub included: Vec<Glob>,
    pub excepted: Vec<Glob>,
}

/// The names under which a rule may speak of an address.
fn names_of(address: IpAddr) -> Vec<String> {
    let address = address.to_canonical();
    let mut names = vec![match address {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("[{address}]"),
    }];
    if address.is_loopback() || address.is_unspecified() {
        names.extend(["localhost", "127.0.0.1", "[::1]"].map(str::to_owned));
    }
    names
}

impl HostRule {
    /// Whether it denies a request to the `host`, which leads to these addresses. Only the name that
    /// the request gives can make an exception.
    pub fn denies(&self, host: &str, addresses: &[IpAddr], may_carry_data: bool) -> bool {
        let is_among = |globs: &[Glob], name: &str| globs.iter().any(|glob| glob.matches(name));
        let mut other_names = addresses.iter().copied().flat_map(names_of);
        (may_carry_data || self.kind == Activity::Fetches)
            && !is_among(&self.excepted, host)
            && (is_among(&self.included, host)
                || other_names.any(|name| is_among(&self.included, &name)))
    }

    /// What it denies, and a program in the sandbox can still do.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        if !self.included.contains(&Glob::parse("*")) {
            gaps.push("a program can still reach the host by its address, or under another name");
        }
        if self.kind == Activity::Sends {
            gaps.push("a plain `GET` can still carry data in its URL or its headers");
        }
        gaps.into_iter().map(str::to_owned).collect()
    }
}
