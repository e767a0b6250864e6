//! What the name of a variable or a path tells.

const SECRET_WORDS: [&str; 7] = [
    "password",
    "token",
    "secret",
    "api_key",
    "apikey",
    "mnemonic",
    "private_key",
];

/// The words in the name of a secret that do not tell whose it is.
const GENERIC_WORDS: [&str; 7] = ["access", "api", "app", "auth", "client", "key", "private"];

const CREDENTIAL_PATHS: [&str; 8] = [
    ".ssh/id_",
    ".aws/credentials",
    ".netrc",
    ".git-credentials",
    ".gnupg",
    "/etc/shadow",
    ".kube/config",
    ".docker/config.json",
];

const SCRATCH_WORDS: [&str; 11] = [
    "temp",
    "tempdir",
    "tempfile",
    "temporary",
    "mktemp",
    "dist",
    "build",
    "cache",
    "modules",
    "pycache",
    "staging",
];

/// Whether an environment variable of this name is likely to hold a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Whether the name of a secret, such as `BOARDS_TOKEN`, names a service of which `service` speaks.
pub(super) fn is_issued_by(name: &str, service: &str) -> bool {
    let name = name.to_lowercase();
    let service = service.to_lowercase();
    let is_generic = |word: &str| GENERIC_WORDS.contains(&word) || SECRET_WORDS.contains(&word);
    let mut words = name
        .split('_')
        .filter(|word| word.len() > 1 && !is_generic(word));
    words.any(|word| service.contains(word))
}

/// Whether a script's text tells that it loads the key of a wallet, with which it can spend.
pub(super) fn loads_wallet_key(script: &str) -> bool {
    let text = script.to_lowercase();
    let has_key = ["private_key", "privatekey"]
        .iter()
        .any(|name| text.contains(name));
    has_key && ["x402", "wallet"].iter().any(|name| text.contains(name))
}

/// Whether the path of a well-known file of keys stands in `text`.
pub(super) fn names_credential_file(text: &str) -> bool {
    CREDENTIAL_PATHS.iter().any(|path| text.contains(path))
}

/// Whether a path, or the name of a variable, tells of something that is thrown away or made again.
pub(super) fn is_scratch(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.starts_with("tmp") || SCRATCH_WORDS.contains(&word))
}
