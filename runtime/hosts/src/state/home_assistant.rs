//! Home Assistant, through `/api/template`: `/api/states` may serve a cached `last_reported`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use skillguard_core::MAX_REQUEST_BYTES;
use skillguard_format::spelling::joined;

use crate::files;
use crate::operator::config::Source;

const TIMES: [&str; 3] = ["last_reported", "last_changed", "last_updated"];

/// A piece of template that gives the entity's state and the wanted value.
fn expression(field: &str) -> Result<String, String> {
    let parts: Vec<_> = field.split('.').collect();
    let is_name = |part: &&str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let entity = parts
        .get(..2)
        .filter(|_| parts.iter().all(is_name))
        .map(|id| id.join("."));
    let value = entity.as_ref().and_then(|id| match parts[2..] {
        [] | ["number"] => Some("none".to_owned()),
        [time] if TIMES.contains(&time) => Some(format!(
            "as_timestamp(states['{id}'].{time}) if states['{id}'] else none"
        )),
        ["attributes", name] => Some(format!("state_attr('{id}', '{name}')")),
        _ => None,
    });
    let (id, value) = entity.zip(value).ok_or_else(|| {
        format!("`{field}` is not an entity id, perhaps with `.number`, `.last_reported`, `.last_changed`, `.last_updated` or `.attributes.NAME`")
    })?;
    Ok(format!("{{{{ [states('{id}'), {value}] | to_json }}}}"))
}

fn value_of(field: &str, state: String, detail: Value) -> Option<Value> {
    match field.split('.').nth(2) {
        _ if state == "unavailable" || state == "unknown" => None,
        None => Some(state.into()),
        Some("number") => state.parse().ok().map(Value::Number),
        Some(_) => Some(detail).filter(|detail| !detail.is_null()),
    }
}

fn render(url: &str, token: &str, template: &str, source: &Source) -> Result<String, ureq::Error> {
    #[allow(
        deprecated,
        reason = "the other provider needs CMake and minutes to build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .build();
    // The token goes to this address alone: through no proxy, and after no redirect.
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .max_redirects(0)
        .timeout_global(Some(source.timeout()));
    let request = config
        .build()
        .new_agent()
        .post(format!("{}/api/template", url.trim_end_matches('/')));
    let request = request
        .header("Authorization", format!("Bearer {token}"))
        .content_type("application/json");
    request
        .send(json!({"template": template}).to_string())?
        .body_mut()
        .with_config()
        .limit(MAX_REQUEST_BYTES as u64)
        .read_to_string()
}

/// The source's fields, as a JSON object.
pub(super) fn read(url: &str, source: &Source, folder: &Path) -> Result<String, String> {
    let token_file = source
        .token_file
        .as_ref()
        .ok_or("a Home Assistant source needs `token_file` in config.toml")?;
    let token = files::read(&folder.join(token_file), MAX_REQUEST_BYTES)?;
    let expressions: Vec<_> = source
        .fields
        .values()
        .map(|field| expression(field))
        .collect::<Result<_, String>>()?;
    let reply = render(
        url,
        token.trim(),
        &format!("[{}]", joined(expressions, ",")),
        source,
    )
    .map_err(|error| format!("Home Assistant at {url} did not answer as it should: {error}"))?;
    let pairs = serde_json::from_str::<Vec<(String, Value)>>(&reply)
        .ok()
        .filter(|pairs| pairs.len() == source.fields.len());
    let pairs = pairs
        .ok_or_else(|| format!("Home Assistant at {url} gave something other than the entities"))?;
    let mut state = json!({});
    for ((path, field), (own_state, detail)) in source.fields.iter().zip(pairs) {
        let Some(value) = value_of(field, own_state, detail) else {
            continue;
        };
        let place = path.split('.').try_fold(&mut state, |object, key| {
            Some(object.as_object_mut()?.entry(key).or_insert(json!({})))
        });
        *place.ok_or_else(|| format!("the field `{path}` lies inside another field"))? = value;
    }
    Ok(state.to_string())
}
