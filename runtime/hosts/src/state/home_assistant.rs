//! Reads the state from Home Assistant. It uses `/api/template`, since `/api/states` may serve a
//! cached `last_reported`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use skillguard_core::MAX_REQUEST_BYTES;
use skillguard_format::spelling::{clipped, joined, quoted};
use ureq::http::StatusCode;

use crate::files;
use crate::operator::config::Source;

/// One value of an entity, as `[state.fields]` names it: `sensor.hall`, `sensor.hall.number` and so
/// on.
struct Field<'a> {
    /// Such as `sensor.hall`.
    entity: String,
    part: Part<'a>,
}

enum Part<'a> {
    /// The entity's state, as text.
    State,
    /// The entity's state, as a number.
    Number,
    /// One of the entity's times, by its name.
    Time(&'a str),
    Attribute(&'a str),
}

impl<'a> Field<'a> {
    fn parse(text: &'a str) -> Result<Field<'a>, String> {
        let invalid = || {
            format!(
                "`{text}` is not an entity id, perhaps with `.number`, `.last_reported`, \
                 `.last_changed`, `.last_updated` or `.attributes.NAME`"
            )
        };
        // The names go into a template, so nothing in them may end a string there.
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let names: Vec<_> = text.split('.').collect();
        if !names.iter().all(is_name) {
            return Err(invalid());
        }
        let part = match names[..] {
            [_, _] => Part::State,
            [_, _, "number"] => Part::Number,
            [
                _,
                _,
                time @ ("last_reported" | "last_changed" | "last_updated"),
            ] => Part::Time(time),
            [_, _, "attributes", name] => Part::Attribute(name),
            _ => return Err(invalid()),
        };
        let entity = names[..2].join(".");
        Ok(Field { entity, part })
    }

    /// A piece of template that renders as JSON: the entity's state, and the time or attribute.
    fn template(&self) -> String {
        let id = &self.entity;
        let detail = match self.part {
            Part::State | Part::Number => "none".to_owned(),
            Part::Time(time) => {
                format!("as_timestamp(states['{id}'].{time}) if states['{id}'] else none")
            }
            // `to_json` refuses a date, so that becomes epoch seconds like the entity's own times.
            Part::Attribute(name) => {
                let value = format!("state_attr('{id}', '{name}')");
                format!("as_timestamp({value}) if {value}.toordinal is defined else {value}")
            }
        };
        format!("{{{{ [states('{id}'), {detail}] | to_json }}}}")
    }

    /// The field's value, from what its template rendered. `None` leaves it out of the state.
    fn value(&self, state: String, detail: Value) -> Option<Value> {
        if state == "unavailable" || state == "unknown" {
            return None;
        }
        match self.part {
            Part::State => Some(state.into()),
            Part::Number => state.parse().ok().map(Value::Number),
            Part::Time(_) | Part::Attribute(_) if detail.is_null() => None,
            Part::Time(_) | Part::Attribute(_) => Some(detail),
        }
    }
}

/// The status and the body of Home Assistant's answer.
fn render(
    url: &str,
    token: &str,
    template: &str,
    timeout: Duration,
) -> Result<(StatusCode, String), ureq::Error> {
    #[allow(
        deprecated,
        reason = "the other provider needs CMake and minutes to build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .build();
    // The token goes to this address alone: through no proxy, and after no redirect.
    let client = ureq::Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
        .new_agent();
    let mut response = client
        .post(format!("{}/api/template", url.trim_end_matches('/')))
        .header("Authorization", format!("Bearer {token}"))
        .content_type("application/json")
        .send(json!({"template": template}).to_string())?;
    let status = response.status();
    let body = response
        .body_mut()
        .with_config()
        .limit(MAX_REQUEST_BYTES as u64);
    Ok((status, body.lossy_utf8(true).read_to_string()?))
}

/// What a status other than 200 means, with the server's own words.
fn refusal(status: StatusCode, body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let words = json["message"].as_str().unwrap_or(body).trim();
    let mut text = format!("answered {status}");
    if !words.is_empty() {
        text += &format!(", and said {}", quoted(&clipped(words.to_owned(), 300)));
    }
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        text += "; `token_file` must hold a long-lived access token of an administrator";
    }
    text
}

/// Puts `value` at a dotted path, making the objects above it.
fn insert(state: &mut Value, path: &str, value: Value) -> Result<(), String> {
    let mut place = state;
    for key in path.split('.') {
        let Some(object) = place.as_object_mut() else {
            return Err(format!("the field `{path}` lies inside another field"));
        };
        place = object.entry(key).or_insert(json!({}));
    }
    *place = value;
    Ok(())
}

/// The source's fields, as a JSON object.
pub(super) fn read(url: &str, source: &Source, folder: &Path) -> Result<String, String> {
    let Some(token_file) = &source.token_file else {
        return Err("a Home Assistant source needs `token_file` in config.toml".to_owned());
    };
    let token = files::read(&folder.join(token_file), MAX_REQUEST_BYTES)?;
    let mut fields = Vec::new();
    for (path, field) in &source.fields {
        fields.push((path, Field::parse(field)?));
    }
    let pieces = fields.iter().map(|(_, field)| field.template());
    let template = format!("[{}]", joined(pieces, ","));
    let (status, reply) = render(url, token.trim(), &template, source.timeout())
        .map_err(|error| format!("Home Assistant at {url} did not answer as it should: {error}"))?;
    if !status.is_success() {
        return Err(format!(
            "Home Assistant at {url} {}",
            refusal(status, &reply)
        ));
    }
    let rendered = serde_json::from_str::<Vec<(String, Value)>>(&reply)
        .ok()
        .filter(|rendered| rendered.len() == fields.len())
        .ok_or_else(|| format!("Home Assistant at {url} gave something other than the entities"))?;
    let mut state = json!({});
    for ((path, field), (entity_state, detail)) in fields.iter().zip(rendered) {
        if let Some(value) = field.value(entity_state, detail) {
            insert(&mut state, path, value)?;
        }
    }
    Ok(state.to_string())
}
