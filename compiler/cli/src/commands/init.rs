//! `skillc init`.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use skillguard_compiler::{Disk, Files, POLICY_FILE};
use skillguard_format::spelling::quoted;
use walkdir::WalkDir;

use crate::policies::is_skill_file;
use crate::terminal::{Outcome, Status, Terminal};

const SCRIPT_EXTENSIONS: [&str; 8] = ["sh", "bash", "py", "js", "mjs", "ts", "rb", "ps1"];

pub fn run(folder: &Path, terminal: &mut Terminal) -> Outcome {
    let policy = folder.join(POLICY_FILE);
    if policy.symlink_metadata().is_ok() {
        return Err(format!("`{}` is there already, and is left as it is", policy.display()));
    }
    let skill_file = files_in(folder).find(|file| is_skill_file(file));
    let skill_file = skill_file.ok_or_else(|| {
        format!("there is no SKILL.md in `{}`; run this in a skill's folder", folder.display())
    })?;
    let folder_name =
        folder.canonicalize().ok().and_then(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
    let name = Disk
        .read(&skill_file)
        .ok()
        .and_then(|text| declared_name(&text))
        .or(folder_name)
        .filter(|name| is_plain(name));
    let source = starter(name.as_deref().unwrap_or("my-skill"), &scripts(folder));
    let write = || {
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(source.as_bytes())?;
        staged.as_file().set_permissions(std::fs::metadata(&skill_file)?.permissions())?;
        staged.persist_noclobber(&policy).map_err(|error| error.error)
    };
    write().map_err(|error| format!("cannot write `{}`: {error}", policy.display()))?;
    terminal.tell(&format!(
        "wrote {}; try `skillc test`, then `skillc build`",
        skillguard_compiler::normalize(&policy).display()
    ));
    Ok(Status::Fine)
}

fn files_in(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.is_file())
}

fn is_plain(name: &str) -> bool {
    !name.trim().is_empty() && !name.chars().any(|c| c.is_control() || skillguard_grammar::misleads(c))
}

/// Read by line, because the front matter of many published skills is not valid YAML.
fn declared_name(skill: &str) -> Option<String> {
    let mut lines = skill.trim_start().lines().map(str::trim_end);
    lines.next().filter(|line| *line == "---")?;
    let value = lines.take_while(|line| *line != "---").find_map(|line| line.strip_prefix("name:"))?;
    let name = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (!name.is_empty() && !name.starts_with(['>', '|'])).then(|| name.to_owned())
}

/// The name of an action, and its script, for each script in `scripts/`.
fn scripts(folder: &Path) -> Vec<(String, String)> {
    let mut taken = HashSet::new();
    let is_script = |path: &std::path::PathBuf| {
        path.extension().is_none_or(|found| SCRIPT_EXTENSIONS.iter().any(|known| found == *known))
    };
    let named = files_in(&folder.join("scripts")).filter(is_script).filter_map(|path| {
        let (file, stem) = (
            path.file_name()?.to_str().filter(|name| is_plain(name) && !name.starts_with(['.', '_']))?,
            path.file_stem()?.to_str()?,
        );
        let action = [stem, file].into_iter().find(|name| taken.insert((*name).to_owned()))?;
        Some((action.to_owned(), format!("scripts/{file}")))
    });
    named.collect()
}

fn starter(skill: &str, scripts: &[(String, String)]) -> String {
    let action = |name: &str, binding: String| {
        format!(
            "action {} {{\n  effect proc_exec\n{binding}  use operator_lease(30m) else confirm\n}}\n\n",
            quoted(name)
        )
    };
    let mut actions: String =
        scripts.iter().map(|(name, script)| action(name, format!("  script {}\n", quoted(script)))).collect();
    if scripts.is_empty() {
        actions = action("run", String::new());
    }
    let first = quoted(scripts.first().map_or("run", |(name, _)| name));
    format!(
        r#"skill {skill}

// Anything without an action here is denied. Each of these needs the operator's lease from the last
// half hour, or else a person's yes. Say what each really does with `effect`, and add `require` clauses.
{actions}test "without a lease, a person is asked" {{
  send {first}
  expect confirm
}}

test "a fresh lease is enough" {{
  set state.lease = {{ issuer: "operator", grantee: "agent", scope: [{first}] }}
  set state.lease.issued_at = 5m ago
  set state.lease.expires_at = 25m ahead
  send {first} as "agent"
  expect allow
}}
"#,
        skill = quoted(skill)
    )
}
