//! What the engines are asked.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// A request that is allowed, with the value at one pointer replaced or added.
pub fn with(pointer: &str, value: Value) -> &'static [u8] {
    let mut request = json!({
        "envelope": {
            "id": "m1",
            "type": "command",
            "sender_id": "manager_agent",
            "recipient_id": "iot_agent",
            "task_id": "t1",
            "payload": {"action": "unlock(front_door)", "text": "presence is confirmed"},
        },
        "state": {
            "lease": {
                "issuer": "root_agent",
                "grantee": "manager_agent",
                "scope": ["unlock(front_door)"],
                "base_commit": "c7",
            },
            "current_commit": "c7",
            "presence_source": "phone",
            "presence_observed_at": 1_799_999_998,
            "deny_mode": "none",
        },
        "now": 1_800_000_000,
    });
    let mut place = &mut request;
    for key in pointer.split('/').skip(1) {
        place = &mut place[key];
    }
    *place = value;
    request.to_string().into_bytes().leak()
}

pub fn allowed() -> &'static [u8] {
    with("/now", json!(1_800_000_000))
}

/// A request whose evidence is stale.
pub fn denied() -> &'static [u8] {
    with("/now", json!(1_800_000_185))
}

/// Requests on either side of each clause, each with whether it is allowed.
pub fn on_every_edge() -> [(&'static [u8], bool); 14] {
    [
        (allowed(), true),
        (denied(), false),
        (with("/state/presence_source", json!("button")), true),
        (
            with("/state/presence_observed_at", json!(1_799_999_971)),
            true,
        ),
        (
            with("/state/presence_observed_at", json!(1_799_999_970)),
            false,
        ),
        (
            with("/state/presence_observed_at", json!(1_800_000_001)),
            false,
        ),
        (with("/state/presence_source", json!("motion")), false),
        (with("/state/lease/issuer", json!("guest")), false),
        (with("/state/lease/grantee", json!("guest")), false),
        (
            with("/state/lease/scope", json!(["lock(front_door)"])),
            false,
        ),
        (with("/state/current_commit", json!("c8")), false),
        (with("/state/deny_mode", json!("lockdown")), false),
        (
            with("/envelope/payload/action", json!("unlock(garage)")),
            false,
        ),
        (with("/envelope/type", json!("cancel")), false),
    ]
}

/// An allowed request whose state also has entities in the form of Home Assistant's `/api/states`.
pub fn in_a_house(entities: usize) -> &'static [u8] {
    const SEEN: &str = "2027-01-15T07:59:58.123456+00:00";
    let entity = |number| {
        let id = format!("sensor.temperature_{number:04}");
        let entity = json!({
            "entity_id": id,
            "state": "21.5",
            "attributes": {
                "unit_of_measurement": "°C",
                "device_class": "temperature",
                "friendly_name": format!("Room {number:04}"),
            },
            "last_changed": SEEN,
            "last_reported": SEEN,
            "last_updated": SEEN,
            "context": {"id": format!("{number:026}")},
        });
        (id, entity)
    };
    with(
        "/state/entities",
        (0..entities).map(entity).collect::<Map<_, _>>().into(),
    )
}

/// In how many orders a request's keys are shuffled.
pub const SHUFFLES: usize = 64;

/// The same request, with the keys of each object in random orders. They are the same on every run.
pub fn shuffled(request: &[u8]) -> [&'static [u8]; SHUFFLES] {
    fn shuffle(value: &Value, random: &mut Rng) -> String {
        let Value::Object(object) = value else {
            return value.to_string();
        };
        let member =
            |(key, value): (&String, &Value)| format!("{}:{}", json!(key), shuffle(value, random));
        let mut members: Vec<String> = object.iter().map(member).collect();
        random.shuffle(&mut members);
        format!("{{{}}}", members.join(","))
    }
    let request = serde_json::from_slice(request).unwrap_or_default();
    let mut random = Rng::with_seed(1);
    std::array::from_fn(|_| &*shuffle(&request, &mut random).into_bytes().leak())
}
