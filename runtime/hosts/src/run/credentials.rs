//! `[secrets]`: the variables that only a skill's own, unchanged scripts get.

use std::path::Path;

use skillguard_format::binding::Binding;
use skillguard_format::bundle::Action;
use skillguard_format::spelling::{is_identifier, quoted};

use crate::files;
use crate::operator::config::Config;
use crate::operator::{Home, Skill, script_digest};

/// Linux takes no variable of 128 KiB.
const MAX_SECRET_BYTES: usize = 64 << 10;

/// A shorter line of a secret, such as `}`, is not masked by itself.
const MIN_MASKED_LINE_BYTES: usize = 8;

/// The name and the value of each variable for one action's scripts.
#[derive(Default)]
pub(super) struct Credentials(pub Vec<(String, String)>);

fn read_secret(home: &Home, name: &str, written: &Path) -> Result<(String, String), String> {
    if !is_identifier(name) {
        return Err(format!(
            "{} under `[secrets]` in config.toml is no name of a variable; use letters, digits and `_`",
            quoted(name)
        ));
    }
    let file = home.file(written);
    // What is written there may be the secret itself, so it is not repeated.
    if !file.is_file() {
        return Err(format!(
            "`{name}` under `[secrets]` in config.toml names no file; give it the path of one that holds the secret"
        ));
    }
    let text = files::read(&file, 1 << 20)?;
    let value = text.trim();
    if value.is_empty() || value.contains('\0') || value.len() > MAX_SECRET_BYTES {
        return Err(format!(
            "`{}` must hold the value of `{name}`, as text of 1 byte to 64 KiB",
            file.display()
        ));
    }
    Ok((name.to_owned(), value.to_owned()))
}

impl Credentials {
    /// The texts to mask: each value, and each of its lines, which a shell may print apart.
    pub fn telling_texts(&self) -> Vec<&[u8]> {
        let values = self.0.iter().map(|(_, value)| value.as_str());
        let lines = values.clone().flat_map(str::lines).map(str::trim);
        let lines = lines.filter(|line| line.len() >= MIN_MASKED_LINE_BYTES);
        values.chain(lines).map(str::as_bytes).collect()
    }

    fn of_skill(home: &Home, config: &Config, skill: &str) -> Result<Credentials, String> {
        let secrets = config.secrets.get(skill).into_iter().flatten();
        let secrets = secrets.map(|(name, file)| read_secret(home, name, file));
        secrets.collect::<Result<_, _>>().map(Credentials)
    }

    /// There are none for an action with no script, since the program of a `command` is not pinned.
    /// A script that may not have them is an error, and is not run without.
    pub fn for_action(
        home: &Home,
        config: &Config,
        skill: &Skill,
        action: &Action,
    ) -> Result<Credentials, String> {
        let scripts = action.bindings.iter().filter_map(|binding| match binding {
            Binding::Script { path, .. } => Some(path),
            Binding::Command { .. }
            | Binding::Http { .. }
            | Binding::Tool { .. }
            | Binding::Activity(_) => None,
        });
        let scripts = Vec::from_iter(scripts);
        let name = &skill.name;
        if scripts.is_empty() || !config.secrets.contains_key(name) {
            return Ok(Credentials::default());
        }
        if skill.enabled.watch {
            return Err(format!(
                "{name} is only watched, so its scripts get no secrets; enable it without `--watch`"
            ));
        }
        for path in scripts {
            let digest = script_digest(&skill.enabled.folder.join(path));
            if digest.is_empty() || skill.enabled.scripts.get(path) != Some(&digest) {
                return Err(format!(
                    "`{path}` has changed since {name} was enabled, so it gets no secrets; \
                     the operator may read it, and run `skillc enable` again"
                ));
            }
        }
        Credentials::of_skill(home, config, name)
    }
}

/// What keeps `[secrets]` from working, or from being secret.
pub fn warnings(home: &Home, config: &Config) -> Vec<String> {
    let mut warnings = Vec::new();
    for name in config.secrets.keys() {
        warnings.extend(Credentials::of_skill(home, config, name).err());
        let Some(enabled) = config.skills.get(name) else {
            warnings.push(format!("`[secrets]` names `{name}`, which is not enabled"));
            continue;
        };
        if enabled.scripts.is_empty() {
            warnings.push(format!(
                "`{name}` binds no script, so nothing gets its secrets"
            ));
        }
    }
    if !config.secrets.is_empty() && !config.has_sandbox() {
        warnings.push(
            "any program that an agent starts can read the secrets; `skillc enable --sandbox` stops that"
                .to_owned(),
        );
    }
    warnings
}
