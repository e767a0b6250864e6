//! Tells a file's language from its name and its first line.

/// The endings of scripts in languages that the audit does not read.
const OTHER_SCRIPT_ENDINGS: [&str; 22] = [
    "applescript",
    "bat",
    "c",
    "cc",
    "cmd",
    "cpp",
    "cs",
    "dart",
    "exs",
    "fish",
    "go",
    "java",
    "kt",
    "lua",
    "m",
    "php",
    "pl",
    "ps1",
    "r",
    "rb",
    "rs",
    "swift",
];
const MEDIA_ENDINGS: [&str; 14] = [
    "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "ttf", "otf", "woff", "woff2", "mp3", "mp4",
    "wav",
];

/// A language that the audit reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Markdown,
    Shell,
    Python,
    /// TypeScript is read as JavaScript.
    JavaScript,
}

impl Language {
    pub(super) fn of_file(name: &str, text: &str) -> Option<Language> {
        Language::of_name(name).or_else(|| Language::of_shebang(text))
    }

    fn of_name(name: &str) -> Option<Language> {
        let (_stem, ending) = name.rsplit_once('.')?;
        match ending.to_ascii_lowercase().as_str() {
            "md" | "markdown" => Some(Language::Markdown),
            "sh" | "bash" | "zsh" => Some(Language::Shell),
            "py" => Some(Language::Python),
            "js" | "mjs" | "cjs" | "ts" => Some(Language::JavaScript),
            _ => None,
        }
    }

    fn of_shebang(text: &str) -> Option<Language> {
        let interpreter = text.lines().next()?.strip_prefix("#!")?;
        if interpreter.contains("python") {
            Some(Language::Python)
        } else if interpreter.contains("node") {
            Some(Language::JavaScript)
        } else if interpreter.contains("sh") {
            Some(Language::Shell)
        } else {
            None
        }
    }
}

/// Whether a file that has no [`Language`] is a script all the same.
pub(super) fn is_other_script(name: &str, text: &str) -> bool {
    text.starts_with("#!") || has_ending(name, &OTHER_SCRIPT_ENDINGS)
}

/// Whether a file of this name can be a program, going by its ending.
pub(crate) fn is_script_name(name: &str) -> bool {
    let is_code = Language::of_name(name).is_some_and(|language| language != Language::Markdown);
    is_code || !name.contains('.') || has_ending(name, &OTHER_SCRIPT_ENDINGS)
}

/// Whether the name is that of a picture, a font, a sound or the like.
pub(super) fn is_media(name: &str) -> bool {
    name.contains('.') && has_ending(name, &MEDIA_ENDINGS)
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    let ending = name.rsplit('.').next().unwrap_or("");
    endings.contains(&ending.to_ascii_lowercase().as_str())
}
