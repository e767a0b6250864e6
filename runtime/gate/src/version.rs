//! Which versions of nats-server can keep several copies of the gate's streams.

/// Before 2.9.21, a cluster checks a compare-and-set only before it replicates it, so two writes with
/// one expectation can both succeed. Until 2.10.19 the copies of a bucket could still drift apart.
/// This is the oldest that has been tested.
const OLDEST_FOR_REPLICAS: [u32; 3] = [2, 10, 25];

/// `version` is what the server says of itself, such as `2.11.0-RC.1`.
pub(crate) fn check_for_replicas(version: &str) -> Result<(), String> {
    let release = version.split(['-', '+']).next().unwrap_or("");
    let numbers: Vec<u32> = release
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    if numbers.as_slice() >= OLDEST_FOR_REPLICAS.as_slice() {
        return Ok(());
    }
    let [major, minor, patch] = OLDEST_FOR_REPLICAS;
    Err(format!(
        "nats-server {version} is too old for `replicas`: its compare-and-set is not safe in a \
         cluster, so a limit could be overspent. Upgrade every server to {major}.{minor}.{patch} \
         or later, or set `replicas = 1` under `[gate]`"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for old in [
            "2.9.10", "2.9.25", "2.10.3", "2.10.24", "1.20.30", "", "dev",
        ] {
            assert!(check_for_replicas(old).is_err(), "{old}");
        }
        for new in ["2.10.25", "2.11.0-RC.1", "2.15.1", "2.100.0", "3.0.0"] {
            assert_eq!(check_for_replicas(new), Ok(()), "{new}");
        }
    }
}
