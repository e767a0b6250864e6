//! Finds the files that Claude Code loads for the name of a skill or of a sub-agent.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::files::{self, real_path};
use crate::lenient::{items, json_at};
use crate::skill_file::{Folders, SkillFile};

/// The most folders of a project that are looked at for skills in its subfolders.
const MAX_SEARCHED: usize = 20_000;

/// A folder that may have `skills`, `commands` and `agents` in it.
struct Root {
    path: PathBuf,
    /// The plugin's name, or the subfolder of the project. It may stand before a name, as `PREFIX:NAME`.
    prefix: String,
}

impl Root {
    /// What `name` is called in this folder, if it can be here.
    fn own_name<'a>(&self, name: &'a str) -> Option<&'a str> {
        match name.split_once(':') {
            Some((prefix, rest)) if prefix == self.prefix => Some(rest),
            Some(_) if !self.prefix.is_empty() => None,
            _ => Some(name),
        }
    }

    /// The files that the skill `name` may load. A skill goes by its folder's name and by its own.
    fn skill_files(&self, name: &str) -> Vec<PathBuf> {
        let skills = self.path.join("skills");
        let mut folders = files::entries(&skills);
        folders.push(self.path.clone());
        folders.retain(|folder| SkillFile::name_in(folder).as_deref() == Some(name));
        folders.push(skills.join(name));
        let mut paths: Vec<_> = folders.iter().map(|one| one.join("SKILL.md")).collect();
        let command = format!("commands/{}.md", name.replace(':', "/"));
        paths.push(self.path.join(command));
        paths.retain(|path| path.is_file());
        paths
    }

    /// The skills that the sub-agent `name` has loaded before it starts.
    fn skills_of_sub_agent(&self, name: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path.join("agents")).follow_links(true);
        let entries = entries.into_iter().take(MAX_SEARCHED).flatten();
        let mut skills = Vec::new();
        for file in entries.filter_map(|entry| SkillFile::read(entry.path()).ok()) {
            if file.names_under("name") == [name] {
                skills.extend(file.names_under("skills").into_iter().map(str::to_owned));
            }
        }
        skills
    }
}

/// The places of one session's skills.
pub(crate) struct SkillSearch {
    project: PathBuf,
    /// Those of the user, of the project and the folders above it, and of the plugins.
    roots: Vec<Root>,
}

impl SkillSearch {
    /// `own_folder` is Claude Code's. The first of the `session_folders` is the project.
    pub fn new(own_folder: PathBuf, session_folders: Vec<PathBuf>) -> SkillSearch {
        let installed = json_at(&own_folder.join("plugins/installed_plugins.json"));
        let above = session_folders.iter().flat_map(|folder| folder.ancestors());
        let paths: BTreeSet<_> = above
            .map(|folder| folder.join(".claude"))
            .chain([own_folder])
            .collect();
        let mut roots = Vec::new();
        for path in paths {
            for plugin in files::entries(&path.join("skills")) {
                if let Some(name) =
                    json_at(&plugin.join(".claude-plugin/plugin.json"))["name"].as_str()
                {
                    roots.push(Root {
                        path: plugin,
                        prefix: name.to_owned(),
                    });
                }
            }
            roots.push(Root {
                path,
                prefix: String::new(),
            });
        }
        for (id, installations) in installed["plugins"].as_object().into_iter().flatten() {
            for path in items(installations).filter_map(|one| one["installPath"].as_str()) {
                let name = id.split('@').next().unwrap_or(id);
                roots.push(Root {
                    path: path.into(),
                    prefix: name.to_owned(),
                });
            }
        }
        let project = session_folders.into_iter().next().unwrap_or_default();
        SkillSearch { project, roots }
    }

    /// Those in the project's subfolders, which Claude Code finds as it works there.
    fn nested_roots(&self) -> Vec<Root> {
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            entry.file_type().is_dir()
                && name != ".git"
                && name != "node_modules"
                && name != "target"
        };
        let entries = walkdir::WalkDir::new(&self.project)
            .into_iter()
            .filter_entry(is_searched);
        let folders = entries
            .take(MAX_SEARCHED)
            .flatten()
            .map(walkdir::DirEntry::into_path);
        let root_at = |path: PathBuf| {
            let subfolder = path.parent()?.strip_prefix(&self.project).ok()?;
            let prefix = subfolder.to_string_lossy().into_owned();
            Some(Root { path, prefix })
        };
        folders
            .filter(|path| path.ends_with(".claude"))
            .filter_map(root_at)
            .collect()
    }

    /// The commands that stand inline in the skill, with its arguments filled in.
    pub fn commands_of_skill(&self, name: &str, arguments: &str) -> Result<Vec<String>, String> {
        let name = name.trim().trim_start_matches('/');
        let mut found = files_in(&self.roots, name);
        if found.is_empty() {
            found = files_in(&self.nested_roots(), name);
        }
        let mut commands = Vec::new();
        for (path, plugin) in &found {
            let folders = Folders {
                plugin,
                project: &self.project,
            };
            commands.extend(SkillFile::read(path)?.inline_commands(arguments, &folders));
        }
        Ok(commands)
    }

    /// Those of the skills that a sub-agent of this name starts with.
    pub fn commands_of_sub_agent(&self, name: &str) -> Result<Vec<String>, String> {
        let of_root = |root: &Root| Some(root.skills_of_sub_agent(root.own_name(name)?));
        let skills: BTreeSet<_> = self.roots.iter().filter_map(of_root).flatten().collect();
        let mut commands = Vec::new();
        for skill in skills {
            commands.extend(self.commands_of_skill(&skill, "")?);
        }
        Ok(commands)
    }
}

/// Each file that the skill `name` may load, once, with the folder of its root.
fn files_in(roots: &[Root], name: &str) -> Vec<(PathBuf, PathBuf)> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for root in roots {
        let paths = root.own_name(name).map(|name| root.skill_files(name));
        for path in paths.into_iter().flatten() {
            if seen.insert(real_path(&path)) {
                found.push((path, root.path.clone()));
            }
        }
    }
    found
}
