//! `config.toml`. An unknown key is refused: it may be a misspelt restriction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Home;
pub use super::gate_settings::GateSettings;
use serde::{Deserialize, Deserializer, Serialize};
use toml_edit::{DocumentMut, Item, Table};

use crate::agents::Agent;
use crate::checkouts::in_each_checkout;
use crate::files;
use crate::skill_file::SkillFile;

const FORMAT: u32 = 1;

/// The text of a new config.toml.
pub(super) const STARTER: &str = r#"# The operator's settings. `skillc enable` and `skillc disable` change only [skills]; keep those.
# A source of state looks like this:
#   [[state]]
#   file = "state.json"
format = 1
"#;

/// The whole of config.toml.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    format: u32,
    #[serde(default)]
    pub skills: BTreeMap<String, Enabled>,
    #[serde(default)]
    pub state: Vec<Source>,
    pub holes: Option<Holes>,
    #[serde(default)]
    pub mcp: Mcp,
    pub gate: Option<GateSettings>,
    /// By the skill's name and then the variable's: the file that holds a secret for its scripts.
    #[serde(default, deserialize_with = "secret_files")]
    pub secrets: SecretFiles,
    #[serde(default)]
    pub sandbox: SandboxSettings,
}

type SecretFiles = BTreeMap<String, BTreeMap<String, PathBuf>>;

/// The usual error would quote the value, which may be a secret in the wrong place.
fn secret_files<'de, D: Deserializer<'de>>(table: D) -> Result<SecretFiles, D::Error> {
    let form = r#"each line under `[secrets]` has the form SKILL = { VARIABLE = "FILE" }"#;
    SecretFiles::deserialize(table).map_err(|_| serde::de::Error::custom(form))
}

/// `[skills.NAME]`: how one skill is enabled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Enabled {
    /// The skill's folder.
    pub folder: PathBuf,
    /// The file that its policy was compiled or loaded from.
    pub source: PathBuf,
    /// The digest of the pinned bundle.
    pub policy: String,
    /// The digest of the pinned schema of the envelope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub envelope_schema: Option<String>,
    /// The agents that have a hook for it, and `skill` if it has a guard skill.
    pub hosts: BTreeSet<String>,
    /// Its calls are judged and logged, and none is stopped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub watch: bool,
    /// The shell of its agents runs in the sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandbox: bool,
    /// The folders that it applies in. With none, it applies in every folder.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub projects: BTreeSet<PathBuf>,
    /// The values from `--set`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    /// The base URL that each variable in a binding stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// The digest of each bound script, when it was enabled.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<String, String>,
}

/// `[[state]]`: one source of state. It has exactly one of `file`, `command` and `home_assistant`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub file: Option<PathBuf>,
    pub command: Option<Vec<String>>,
    /// Home Assistant's address.
    pub home_assistant: Option<String>,
    pub(crate) token_file: Option<PathBuf>,
    /// From a dotted path in the state to what Home Assistant has for it.
    #[serde(default)]
    pub fields: BTreeMap<String, String>,
    /// The key of the state that it fills. Without one, it gives an object of several.
    pub at: Option<String>,
    /// The skills that it serves. With none, it serves every skill.
    #[serde(default)]
    pub skills: Vec<String>,
    timeout_ms: Option<u32>,
}

/// `[holes]`: the command that answers a policy's holes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Holes {
    pub command: Vec<String>,
    timeout_ms: Option<u32>,
}

/// `[mcp]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mcp {
    /// Unbound tools that may be called, as `server/tool`.
    #[serde(default)]
    pub pass: Vec<String>,
    /// From an agent's name for a server, such as a UUID, to its name in the policies.
    #[serde(default)]
    pub servers: BTreeMap<String, String>,
}

/// `[sandbox]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SandboxSettings {
    /// The sockets, or folders of sockets, that a program in the sandbox may connect to.
    #[serde(default)]
    pub sockets: Vec<PathBuf>,
}

impl Enabled {
    /// Whether `path`, whose links are resolved, is in one of its projects or in a worktree of one.
    pub(crate) fn applies_in(&self, path: &Path) -> bool {
        let is_inside = |path: &Path| self.projects.iter().any(|one| path.starts_with(one));
        self.projects.is_empty()
            || is_inside(path)
            || in_each_checkout(path).iter().any(|twin| is_inside(twin))
    }

    /// Whether `folder` holds the same skill, which is enabled as `name`: its `SKILL.md` gives the same
    /// name, as after an update, or it is the skill's folder in another worktree.
    pub fn has_copy_in(&self, name: &str, folder: &Path) -> bool {
        let original = &self.folder;
        let has_its_name = SkillFile::name_in(folder).is_some_and(|found| {
            // An update may have removed the original.
            let of_folder = || Some(original.file_name()?.to_str()?.to_owned());
            found == name || Some(found) == SkillFile::name_in(original).or_else(of_folder)
        });
        // The same command line may make the copy, which has nothing to read yet.
        let is_to_come = !folder.exists() && folder.file_name() == original.file_name();
        has_its_name || is_to_come || in_each_checkout(folder).contains(original)
    }

    /// The agents that have a hook for it.
    pub fn agents(&self) -> Vec<Agent> {
        self.hosts
            .iter()
            .filter_map(|name| Agent::named(name))
            .collect()
    }
}

impl Source {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(3000).into())
    }

    fn serves(&self, skill: &str) -> bool {
        self.skills.is_empty() || self.skills.iter().any(|name| name == skill)
    }

    /// The files that decide what it says: its file, its token, and each word of its command that
    /// is a file.
    pub fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let named = self
            .file
            .iter()
            .chain(&self.token_file)
            .map(|file| folder.join(file));
        let words = self.command.iter().flatten().map(|word| folder.join(word));
        let paths = named.chain(words.filter(|path| path.is_file()));
        paths.map(|path| files::real_path(&path)).collect()
    }
}

impl Holes {
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(8000).into())
    }
}

impl Config {
    /// `[gate]`, or else how to add it.
    pub fn gate_settings(&self) -> Result<&GateSettings, String> {
        let missing =
            "config.toml has no `[gate]`; give it the broker's `url`, and `[gate.recipients]`";
        self.gate.as_ref().ok_or_else(|| missing.to_owned())
    }

    /// Whether `folder` holds a copy of the skill. The folder of another enabled skill that binds
    /// scripts is that one's.
    pub(crate) fn has_copy_in(&self, name: &str, enabled: &Enabled, folder: &Path) -> bool {
        let is_its_folder =
            |one: &Enabled| one.folder.as_os_str() == folder.as_os_str() && !one.scripts.is_empty();
        let is_of_another = !is_its_folder(enabled) && self.skills.values().any(is_its_folder);
        !is_of_another && enabled.has_copy_in(name, folder)
    }

    /// Whether there are skills, and each is only watched.
    pub fn only_watches(&self) -> bool {
        !self.skills.is_empty() && self.skills.values().all(|enabled| enabled.watch)
    }

    /// Whether some skill is enabled with the sandbox.
    pub fn has_sandbox(&self) -> bool {
        self.skills.values().any(|enabled| enabled.sandbox)
    }

    /// Whether some skill is enabled with the sandbox for this agent.
    pub fn sandboxes(&self, agent: Agent) -> bool {
        let mut skills = self.skills.values();
        skills.any(|enabled| enabled.sandbox && enabled.hosts.contains(agent.name()))
    }

    /// The variables of all skills' secrets.
    pub(crate) fn secret_variables(&self) -> impl Iterator<Item = &String> {
        self.secrets.values().flat_map(BTreeMap::keys)
    }

    /// The files of all skills' secrets.
    pub(crate) fn secret_files(&self, home: &Home) -> impl Iterator<Item = PathBuf> {
        let files = self.secrets.values().flat_map(BTreeMap::values);
        files.map(|file| home.file(file))
    }

    /// The bound scripts of each skill that has secrets.
    pub(crate) fn scripts_with_secrets(&self) -> impl Iterator<Item = PathBuf> {
        let skills = self.secrets.keys().filter_map(|name| self.skills.get(name));
        skills.flat_map(|skill| skill.scripts.keys().map(|path| skill.folder.join(path)))
    }

    /// The sources that supply the state of a skill.
    pub fn sources_of(&self, skill: &str) -> Vec<&Source> {
        self.state
            .iter()
            .filter(|source| source.serves(skill))
            .collect()
    }

    pub(super) fn parse(text: &str) -> Result<Config, String> {
        let config: Config = toml_edit::de::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.get(..start).unwrap_or("").matches('\n').count() + 1;
            format!("line {line}: {}", error.message())
        })?;
        match config.format {
            FORMAT => Ok(config),
            other => Err(format!(
                "it has format {other}, and this release reads format {FORMAT}; upgrade skillc"
            )),
        }
    }
}

/// The text of config.toml with one skill enabled, or with `None` disabled. All else stays as it
/// is.
pub(super) fn with_skill(
    text: &str,
    name: &str,
    enabled: Option<&Enabled>,
) -> Result<String, String> {
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error: toml_edit::TomlError| error.to_string())?;
    // An implicit table has no `[skills]` line of its own.
    let mut no_skills = Table::new();
    no_skills.set_implicit(true);
    let skills = document.entry("skills").or_insert(Item::Table(no_skills));
    let skills = skills
        .as_table_like_mut()
        .ok_or("`skills` is not a table")?;
    if let Some(enabled) = enabled {
        let entry = toml_edit::ser::to_document(enabled).map_err(|error| error.to_string())?;
        skills.insert(name, Item::Table(entry.as_table().clone()));
    } else {
        skills.remove(name);
    }
    Ok(document.to_string())
}
