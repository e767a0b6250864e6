//! A NATS server configuration under which a request's subject proves its sender.
//!
//! Each agent has an account of its own. In a shared one, permissions would not be enough: an agent
//! could name an inbox or the state as the reply subject of a JetStream call, and have the server
//! write there.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_hosts::operator::config::Config;

use crate::names;

/// The prefix under which an agent finds JetStream.
const API: &str = "GATE.API";

/// A subject that the gate's account exports, and that one agent's account imports.
enum Link {
    /// The agent sends requests to it.
    Service(String),
    /// The agent listens to it.
    Stream(String),
    /// A call of JetStream's API, which the agent makes under `API`.
    JetStream {
        call: String,
        has_many_replies: bool,
    },
}

impl Link {
    fn kind_and_subject(&self) -> (&str, String) {
        match self {
            Link::Service(subject) => ("service", subject.clone()),
            Link::Stream(subject) => ("stream", subject.clone()),
            Link::JetStream { call, .. } => ("service", format!("$JS.API.{call}")),
        }
    }

    fn export_line(&self, agent: &str) -> String {
        let (kind, subject) = self.kind_and_subject();
        let mut entry = format!(r#"{kind}: "{subject}", accounts: ["agent_{agent}"]"#);
        if let Link::JetStream {
            has_many_replies: true,
            ..
        } = self
        {
            entry += ", response_type: stream";
        }
        format!("      {{ {entry} }}\n")
    }

    fn import_line(&self) -> String {
        let (kind, subject) = self.kind_and_subject();
        let mut entry = format!(r#"{kind}: {{ account: SKILLGUARD, subject: "{subject}" }}"#);
        if let Link::JetStream { call, .. } = self {
            entry += &format!(r#", to: "{API}.{call}""#);
        }
        format!("      {{ {entry} }}\n")
    }
}

fn links_of(agent: &str, has_inbox: bool) -> Vec<Link> {
    let mut links = vec![
        Link::Service(names::request(agent)),
        Link::Stream(names::outbox(agent)),
        Link::Stream(names::log(agent)),
    ];
    if has_inbox {
        let consumer = format!("{}.{}", names::INBOX, names::consumer(agent));
        links.push(Link::JetStream {
            call: format!("CONSUMER.INFO.{consumer}"),
            has_many_replies: false,
        });
        links.push(Link::JetStream {
            call: format!("CONSUMER.MSG.NEXT.{consumer}"),
            has_many_replies: true,
        });
        links.push(Link::Service(format!("$JS.ACK.{consumer}.>")));
    }
    links
}

fn password_variable(user: &str) -> String {
    format!("NATS_PASSWORD_{}", user.to_uppercase().replace('-', "_"))
}

/// Each name must be fit for a subject, and have a password variable to itself.
fn check_names(agents: &BTreeSet<&String>) -> Result<(), String> {
    let mut users = BTreeMap::from([(password_variable("gate"), "gate")]);
    for agent in agents {
        if !names::is_token(agent) {
            let rule = names::TOKEN_RULE;
            return Err(format!("the agent `{agent}` needs a name of {rule}"));
        }
        if let Some(other) = users.insert(password_variable(agent), agent) {
            return Err(format!(
                "`{agent}` and `{other}` would share a password; rename one"
            ));
        }
    }
    Ok(())
}

fn account_of(agent: &str, links: &[Link]) -> String {
    let password = password_variable(agent);
    let imports: String = links.iter().map(Link::import_line).collect();
    format!(
        r#"  agent_{agent}: {{
    users: [{{ user: "{agent}", password: ${password} }}]
    imports: [
{imports}    ]
  }}
"#
    )
}

/// The configuration for these senders and the recipients of `[gate]`.
pub fn server_config(config: &Config, senders: &[String]) -> Result<String, String> {
    let recipients = &config.gate_settings()?.recipients;
    let agents = senders.iter().chain(recipients.keys()).collect();
    check_names(&agents)?;
    let mut exports = String::new();
    let mut accounts = String::new();
    for agent in agents {
        let links = links_of(agent, recipients.contains_key(agent));
        exports.extend(links.iter().map(|link| link.export_line(agent)));
        accounts += &account_of(agent, &links);
    }
    let password = password_variable("gate");
    Ok(format!(
        "\
# Written by `skillc gate --print-config`. \
Passwords come from the server's environment, and start with a letter.
jetstream: enabled
accounts: {{
  SKILLGUARD: {{
    jetstream: enabled
    users: [{{ user: gate, password: ${password} }}]
    exports: [
{exports}    ]
  }}
{accounts}}}
"
    ))
}
