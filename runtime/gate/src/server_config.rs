//! A NATS server configuration under which a request's subject proves its sender.
//!
//! Each agent has an account of its own. In a shared one, permissions would not be enough: an agent
//! could name an inbox or the state as the reply subject of a JetStream call, and have the server write there.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_hosts::operator::config::Config;

use crate::names;

/// Where an agent finds JetStream.
const API: &str = "GATE.API";

fn password_variable(user: &str) -> String {
    format!("NATS_PASSWORD_{}", user.to_uppercase().replace('-', "_"))
}

/// What the gate exports to one agent, and how the agent imports it.
fn links(agent: &str, has_inbox: bool) -> Vec<(String, String)> {
    let link = |kind: &str, subject: String, exported: &str, imported: String| {
        (
            format!("      {{ {kind}: \"{subject}\", accounts: [\"agent_{agent}\"]{exported} }}\n"),
            format!(
                "      {{ {kind}: {{ account: SKILLGUARD, subject: \"{subject}\" }}{imported} }}\n"
            ),
        )
    };
    let mut links = vec![link("service", names::request(agent), "", String::new())];
    links.extend(
        [names::outbox(agent), names::log(agent)]
            .map(|subject| link("stream", subject, "", String::new())),
    );
    let consumer = format!("{}.{}", names::INBOX, names::consumer(agent));
    let call = |verb: &str, exported| {
        link(
            "service",
            format!("$JS.API.CONSUMER.{verb}.{consumer}"),
            exported,
            format!(", to: \"{API}.CONSUMER.{verb}.{consumer}\""),
        )
    };
    let inbox = [
        call("INFO", ""),
        call("MSG.NEXT", ", response_type: stream"),
        link(
            "service",
            format!("$JS.ACK.{consumer}.>"),
            "",
            String::new(),
        ),
    ];
    links.extend(inbox.into_iter().filter(|_| has_inbox));
    links
}

pub fn server_config(config: &Config, senders: &[String]) -> Result<String, String> {
    let recipients = &config.gate_settings()?.recipients;
    let (mut exports, mut accounts, mut variables) = (
        String::new(),
        String::new(),
        BTreeMap::from([(password_variable("gate"), "gate")]),
    );
    for agent in senders
        .iter()
        .chain(recipients.keys())
        .collect::<BTreeSet<_>>()
    {
        if !names::is_token(agent) {
            return Err(format!(
                "the agent `{agent}` needs a name of 1 to 64 letters, digits, `_` and `-`"
            ));
        }
        if let Some(other) = variables.insert(password_variable(agent), agent) {
            return Err(format!(
                "`{agent}` and `{other}` would share a password; rename one"
            ));
        }
        let (own_exports, imports): (String, String) = links(agent, recipients.contains_key(agent))
            .into_iter()
            .unzip();
        exports += &own_exports;
        accounts += &format!(
            "  agent_{agent}: {{\n    users: [{{ user: \"{agent}\", password: ${} }}]\n    imports: [\n{imports}    ]\n  }}\n",
            password_variable(agent)
        );
    }
    Ok(format!(
        "# Written by `skillc gate --print-config`. Passwords come from the server's environment, and start with a letter.\n\
        jetstream: enabled\naccounts: {{\n  SKILLGUARD: {{\n    jetstream: enabled\n    users: [{{ user: gate, password: ${} }}]\n    \
        exports: [\n{exports}    ]\n  }}\n{accounts}}}\n",
        password_variable("gate")
    ))
}
