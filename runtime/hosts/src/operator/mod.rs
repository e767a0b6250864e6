//! The operator's folder: `config.toml`, the pinned policies, and the database.

pub mod config;
mod downloads;
mod gate_settings;
mod index;
pub mod journal;
pub mod store;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use skillguard_format::Policy;
use skillguard_format::bundle::MAX_BUNDLE_BYTES;
use skillguard_judge::matching::Bindings;
use skillguard_judge::protection::HOME_VARIABLE;
use skillguard_observe::windows::as_opened;

use self::config::{Config, Enabled};
use self::store::Store;
use crate::{digest, files, sandbox, system};

const MAX_CONFIG_BYTES: usize = 16 << 20;

/// The operator's folder.
#[derive(Clone, Debug)]
pub struct Home {
    pub path: PathBuf,
}

/// An enabled skill, with the policy that was pinned for it.
pub struct Skill {
    pub name: String,
    pub enabled: Enabled,
    /// As hosts enforce it, whatever the format of its bundle.
    pub policy: Policy,
    /// The format of its bundle.
    pub format: u32,
}

impl Skill {
    pub fn new(name: String, enabled: Enabled, bundle: Policy) -> Skill {
        let format = bundle.format;
        let policy = match bundle.as_hosts_enforce_it() {
            Cow::Owned(changed) => changed,
            Cow::Borrowed(_) => bundle,
        };
        Skill {
            name,
            enabled,
            policy,
            format,
        }
    }

    /// Its bindings, with the values that were pinned for their variables.
    pub fn bindings(&self) -> Result<Bindings<'_>, String> {
        Bindings::with_variables(
            &self.policy,
            &self.enabled.folder,
            self.enabled.variables.clone(),
        )
    }

    /// Whether `file` has the content that was pinned for the script at this path in the skill. A
    /// bundle of format 1 takes its scripts as they are.
    pub fn is_pinned_script(&self, in_skill: &Path, file: &Path) -> bool {
        let pinned = in_skill
            .to_str()
            .and_then(|path| self.enabled.scripts.get(path));
        self.format == 1 || pinned.is_none_or(|pinned| *pinned == script_digest(&as_opened(file)))
    }
}

/// The digest of a script. It is empty for one that cannot be read.
pub fn script_digest(file: &Path) -> String {
    // Opening a pipe would wait for a writer.
    let content = file.is_file().then(|| std::fs::read(file).ok());
    content.flatten().map(digest).unwrap_or_default()
}

/// The operator's folder, if the operator names none.
fn usual_place() -> Option<PathBuf> {
    let states = dirs::state_dir().or_else(dirs::data_local_dir)?;
    Some(states.join("skillguard"))
}

impl Home {
    /// The `given` folder, or else `$SKILLGUARD_HOME`, or else a folder in the platform's place for
    /// state.
    pub fn locate(given: Option<&Path>) -> Result<Home, String> {
        let path = given
            .map(Path::to_owned)
            .or_else(|| files::path_from_variable(HOME_VARIABLE))
            .or_else(usual_place)
            .ok_or_else(|| format!("there is no home folder; set {HOME_VARIABLE}"))?;
        Ok(Home {
            path: files::real_path(&path),
        })
    }

    pub(crate) fn is_in_usual_place(&self) -> bool {
        usual_place().is_some_and(|path| files::real_path(&path) == self.path)
    }

    pub fn config_path(&self) -> PathBuf {
        self.path.join("config.toml")
    }

    /// A file that config.toml names. Its path may start with `~`, or from this folder.
    pub(crate) fn file(&self, written: &Path) -> PathBuf {
        self.path.join(files::from_tilde(written))
    }

    pub(crate) fn database_path(&self) -> PathBuf {
        self.path.join("skillguard.db")
    }

    fn policy_path(&self, digest: &str) -> PathBuf {
        self.path.join("policies").join(format!("{digest}.json"))
    }

    /// Makes whatever is missing. Until the result is dropped, nobody else changes the
    /// configuration.
    pub fn prepare(&self) -> Result<fs::File, String> {
        let lock = self
            .create_and_lock()
            .map_err(|error| format!("cannot write to `{}`: {error}", self.path.display()))?;
        Store::create(&self.database_path())?;
        if !self.config_path().exists() {
            files::replace(&self.config_path(), config::STARTER)?;
        }
        Ok(lock)
    }

    fn create_and_lock(&self) -> std::io::Result<fs::File> {
        system::create_private_folder(&self.path)?;
        let lock = fs::File::create(self.path.join("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// Opens the database. A missing one is an error, since a new one would have forgotten every
    /// limit.
    pub fn store(&self) -> Result<Store, String> {
        Store::open(&self.database_path())
    }

    fn config_text(&self) -> Result<String, String> {
        let path = self.config_path();
        if !path.exists() {
            if sandbox::is_inside() {
                return Err(
                    "the operator's folder is out of reach in the sandbox; an action is run from there through the tools of `skillc mcp --serve`".to_owned(),
                );
            }
            return Err(format!(
                "nothing is enabled, since there is no `{}`; run `skillc enable`",
                path.display()
            ));
        }
        files::read(&path, MAX_CONFIG_BYTES)
    }

    fn unreadable_config(&self, why: String) -> String {
        format!("cannot read `{}`: {why}", self.config_path().display())
    }

    pub fn config(&self) -> Result<Config, String> {
        Config::parse(&self.config_text()?).map_err(|why| self.unreadable_config(why))
    }

    /// The bundle or schema that was pinned for `skill` under a digest.
    pub fn pinned(&self, skill: &str, pinned_digest: &str) -> Result<String, String> {
        let why = match files::read(&self.policy_path(pinned_digest), MAX_BUNDLE_BYTES) {
            Ok(text) if digest(&text) == pinned_digest => return Ok(text),
            Ok(_) => "its file has been changed".to_owned(),
            Err(why) => why,
        };
        Err(format!(
            "the pinned policy of `{skill}` is lost ({why}); run `skillc enable --accept` on it again"
        ))
    }

    /// Loads the pinned policy of one enabled skill.
    pub fn skill(&self, name: &str, enabled: &Enabled) -> Result<Skill, String> {
        let policy = Policy::from_json(&self.pinned(name, &enabled.policy)?);
        let policy = policy
            .map_err(|why| format!("the pinned policy of `{name}` cannot be loaded: {why}"))?;
        Ok(Skill::new(name.to_owned(), enabled.clone(), policy))
    }

    /// Loads the pinned policy of every enabled skill.
    pub fn skills(&self, config: &Config) -> Result<Vec<Skill>, String> {
        config
            .skills
            .iter()
            .map(|(name, enabled)| self.skill(name, enabled))
            .collect()
    }

    /// Stores a bundle or a schema under its digest, and returns that.
    /// Older ones stay, since a host may be reading one at this moment.
    pub fn pin(&self, text: &str) -> Result<String, String> {
        let digest = digest(text);
        files::replace(&self.policy_path(&digest), text)?;
        Ok(digest)
    }

    /// Enables, replaces or with `None` disables a skill, and keeps the rest of the file as it is.
    pub fn set_skill(&self, name: &str, enabled: Option<&Enabled>) -> Result<(), String> {
        let text = config::with_skill(&self.config_text()?, name, enabled)
            .map_err(|why| self.unreadable_config(why))?;
        files::replace(&self.config_path(), &text)?;
        self.update_index()
    }
}
