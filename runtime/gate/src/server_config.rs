//! A NATS server configuration under which a request's subject proves its sender.
//!
//! Each agent has an account of its own. In a shared one, permissions would not be enough: an agent
//! could name an inbox or the state as the reply subject of a JetStream call, and have the server
//! write there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use nkeys::KeyPair;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::GateSettings;

use crate::{connection, names};

/// What the operator is told if `[gate]` names no folder for the broker.
pub const NO_STORE_DIR: &str = "Set `store_dir` under `[gate]`, or start nats-server with `-sd FOLDER`: \
                                otherwise it keeps the limits and the inboxes in a temporary folder.";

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
        // The second form starts with a domain and an account. Each has its exact number of tokens, so
        // that neither can spell an acknowledgement of the other form for another recipient.
        for start in ["$JS.ACK", "$JS.ACK.*.*"] {
            links.push(Link::Service(format!("{start}.{consumer}.*.*.*.*.*")));
        }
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

/// How a user logs in: by the public key, if there is one, or else by password.
fn login(user: &str, nkey: Option<&String>) -> Result<String, String> {
    match nkey {
        None => Ok(format!(
            r#"user: "{user}", password: ${}"#,
            password_variable(user)
        )),
        Some(key) if key.starts_with('U') && KeyPair::from_public_key(key).is_ok() => {
            Ok(format!(r#"nkey: "{key}""#))
        }
        // It may be a seed, so the message does not quote it.
        Some(_) => Err(format!(
            "the nkey of `{user}` is not the public key of a user, which starts with `U`"
        )),
    }
}

/// The public key for the seed in `nkey_file`.
fn nkey_of_gate(settings: &GateSettings, folder: &Path) -> Result<Option<String>, String> {
    let Some(seed) = connection::secret(&settings.nkey_file, folder)? else {
        return Ok(None);
    };
    let pair =
        KeyPair::from_seed(&seed).map_err(|error| format!("`nkey_file` holds no seed: {error}"))?;
    Ok(Some(pair.public_key()))
}

/// The line that turns JetStream on. The server refuses a `store_dir` beside its flag `-sd`, so none
/// can be given by default.
fn jetstream_line(settings: &GateSettings) -> Result<String, String> {
    let Some(folder) = &settings.store_dir else {
        return Ok(format!("# {NO_STORE_DIR}\njetstream: enabled"));
    };
    if folder.is_empty() || folder.contains(char::is_control) {
        return Err("`store_dir` under `[gate]` needs the path of a folder".to_owned());
    }
    let escaped = folder.replace('\\', r"\\").replace('"', r#"\""#);
    Ok(format!(r#"jetstream: {{ store_dir: "{escaped}" }}"#))
}

fn account_of(agent: &str, login: &str, links: &[Link]) -> String {
    let imports: String = links.iter().map(Link::import_line).collect();
    format!(
        r#"  agent_{agent}: {{
    users: [{{ {login} }}]
    imports: [
{imports}    ]
  }}
"#
    )
}

/// The configuration for these senders, and for the agents that are named in `[gate]`.
pub fn server_config(home: &Home, senders: &[String]) -> Result<String, String> {
    let config = home.config()?;
    let settings = config.gate_settings()?;
    let recipients = &settings.recipients;
    let agents = senders
        .iter()
        .chain(recipients.keys())
        .chain(settings.nkeys.keys())
        .collect();
    check_names(&agents)?;
    let mut exports = String::new();
    let mut accounts = String::new();
    for agent in agents {
        let links = links_of(agent, recipients.contains_key(agent));
        exports.extend(links.iter().map(|link| link.export_line(agent)));
        accounts += &account_of(agent, &login(agent, settings.nkeys.get(agent))?, &links);
    }
    let login = login("gate", nkey_of_gate(settings, &home.path)?.as_ref())?;
    let jetstream = jetstream_line(settings)?;
    Ok(format!(
        "\
# Written by `skillc gate --print-config`. \
Passwords come from the server's environment, and start with a letter.
{jetstream}
accounts: {{
  SKILLGUARD: {{
    jetstream: enabled
    users: [{{ {login} }}]
    exports: [
{exports}    ]
  }}
{accounts}}}
"
    ))
}
