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
