//! The operator's folder: `config.toml`, the pinned policies, and the database.

pub mod config;
pub mod store;

use std::fs;
use std::path::{Path, PathBuf};

use skillguard_format::Policy;
use skillguard_format::bundle::MAX_BUNDLE_BYTES;

use self::config::{Config, Enabled};
use self::store::Store;
use crate::{digest, files};

pub(crate) const HOME_VARIABLE: &str = "SKILLGUARD_HOME";
const MAX_CONFIG_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct Home {
    pub path: PathBuf,
}

/// An enabled skill, with the policy that was pinned for it.
pub struct Skill {
    pub name: String,
    pub enabled: Enabled,
    pub policy: Policy,
}

impl Home {
    /// `$SKILLGUARD_HOME`, or else a folder in the platform's place for state.
    pub fn locate(given: Option<&Path>) -> Result<Home, String> {
        let named = given.map(Path::to_owned).or_else(|| {
            std::env::var_os(HOME_VARIABLE)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        });
        let path = named.or_else(|| {
            Some(
                dirs::state_dir()
                    .or_else(dirs::data_local_dir)?
                    .join("skillguard"),
            )
        });
        Ok(Home {
            path: files::real_path(
                &path.ok_or(format!("there is no home folder; set {HOME_VARIABLE}"))?,
            ),
        })
    }

    pub fn config_path(&self) -> PathBuf {
        self.path.join("config.toml")
    }

    fn database_path(&self) -> PathBuf {
        self.path.join("skillguard.db")
    }

    fn policy_path(&self, digest: &str) -> PathBuf {
        self.path.join("policies").join(format!("{digest}.json"))
    }

    /// Makes whatever is missing. Until the result is dropped, nobody else changes the configuration.
    pub fn prepare(&self) -> Result<fs::File, String> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let lock = folder
            .recursive(true)
            .create(&self.path)
            .and_then(|()| fs::File::create(self.path.join("lock")));
        let lock = lock.and_then(|lock| lock.lock().map(|()| lock));
        let lock =
            lock.map_err(|error| format!("cannot write to `{}`: {error}", self.path.display()))?;
        Store::create(&self.database_path())?;
        if !self.config_path().exists() {
            files::replace(&self.config_path(), config::STARTER)?;
        }
        Ok(lock)
    }

    /// A missing database is an error: a new one would have forgotten every limit.
    pub fn store(&self) -> Result<Store, String> {
        Store::open(&self.database_path())
    }

    fn config_text(&self) -> Result<String, String> {
        match self.config_path().exists() {
            true => files::read(&self.config_path(), MAX_CONFIG_BYTES),
            false => Err(format!(
                "nothing is enabled, since there is no `{}`; run `skillc enable`",
                self.config_path().display()
            )),
        }
    }

    fn misread(&self, why: String) -> String {
        format!("cannot read `{}`: {why}", self.config_path().display())
    }

    pub fn config(&self) -> Result<Config, String> {
        Config::parse(&self.config_text()?).map_err(|why| self.misread(why))
    }

    /// What was pinned under a digest.
    pub fn pinned(&self, skill: &str, wanted: &str) -> Result<String, String> {
        let text = files::read(&self.policy_path(wanted), MAX_BUNDLE_BYTES);
        let text = text.and_then(|text| {
            if digest(&text) == wanted {
                Ok(text)
            } else {
                Err("its file has been changed".to_owned())
            }
        });
        text.map_err(|why| {
            format!(
                "the pinned policy of `{skill}` is lost ({why}); run `skillc enable --accept` on it again"
            )
        })
    }

    pub fn skill(&self, name: &str, enabled: &Enabled) -> Result<Skill, String> {
        let policy = Policy::from_json(&self.pinned(name, &enabled.policy)?);
        let policy = policy
            .map_err(|why| format!("the pinned policy of `{name}` cannot be loaded: {why}"))?;
        Ok(Skill {
            name: name.to_owned(),
            enabled: enabled.clone(),
            policy,
        })
    }

    pub fn skills(&self, config: &Config) -> Result<Vec<Skill>, String> {
        config
            .skills
            .iter()
            .map(|(name, enabled)| self.skill(name, enabled))
            .collect()
    }

    /// Stores a bundle or a schema under its digest, and returns that. Older ones stay, for a host that is just reading one.
    pub fn pin(&self, text: &str) -> Result<String, String> {
        files::replace(&self.policy_path(&digest(text)), text).map(|()| digest(text))
    }

    /// Enables, replaces or with `None` disables a skill, and keeps the rest of the file as it is.
    pub fn set_skill(&self, name: &str, enabled: Option<&Enabled>) -> Result<(), String> {
        let text = config::with_skill(&self.config_text()?, name, enabled)
            .map_err(|why| self.misread(why))?;
        files::replace(&self.config_path(), &text)
    }
}
