//! Whether an operation runs a given program or script.

use std::path::{Path, PathBuf};

use skillguard_observe::{
    Certainty, FileSystem, Lookup, Observation, Operation, Run, Word, program_name, real_path,
};

use super::Step;

/// What a `command` or `script` binding names.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Script(Script),
    Program(String),
}

/// A script of the skill.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Script {
    /// Its absolute path.
    pub file: PathBuf,
    /// Its path from the skill's folder.
    pub in_skill: PathBuf,
}

impl Script {
    pub fn new(skill_folder: &Path, path: &str) -> Script {
        let path = Path::new(path);
        Script {
            file: skill_folder.join(path),
            in_skill: path.strip_prefix(".").unwrap_or(path).to_owned(),
        }
    }

    /// The same script, with the links in its path resolved.
    fn resolved(&self, files: &dyn FileSystem) -> Script {
        Script {
            file: real_path(files, &self.file),
            in_skill: self.in_skill.clone(),
        }
    }

    /// Whether `path` is this script, in the skill's folder or in a copy of that.
    fn is_at(&self, path: &Path, step: Step<'_>) -> bool {
        let folder = path.ancestors().nth(self.in_skill.iter().count());
        path == self.file
            || path.ends_with(&self.in_skill) && folder.is_some_and(step.observed.is_copy_of_skill)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// The first word is the target.
    Is,
    /// The first word has the target's name, but may be something else of that name.
    SameName,
    /// The first word is unknown in part or in whole, and could be the target.
    Could,
    /// Nothing is known of the first word, but the text that it comes from mentions the target.
    Hinted,
}

impl Target {
    /// The name of the program, or of the script's file.
    pub fn name(&self) -> &str {
        match self {
            Target::Program(name) => name,
            Target::Script(script) => script
                .file
                .file_name()
                .and_then(|name| name.to_str())
                .unwrap_or(""),
        }
    }

    /// The same target, with the links in a script's path resolved.
    pub fn resolved(&self, files: &dyn FileSystem) -> Target {
        match self {
            Target::Script(script) => Target::Script(script.resolved(files)),
            Target::Program(_) => self.clone(),
        }
    }

    /// The names by which code can speak of it: for `scripts/pay.py`, also `scripts.pay`.
    pub fn spellings(&self) -> Vec<String> {
        let mut spellings = vec![self.name().to_owned()];
        if let Target::Script(script) = self {
            let module = module_names(&script.file);
            spellings.push(module[module.len().saturating_sub(2)..].join("."));
        }
        spellings
    }

    pub fn naming(&self, run: &Run, step: Step<'_>) -> Option<Naming> {
        match self {
            Target::Program(name) => {
                program_naming(name, run, step.operation, step.observed.observation)
            }
            Target::Script(script) => script_naming(script, self.name(), run, step),
        }
    }
}

pub(crate) fn program_naming(
    wanted: &str,
    run: &Run,
    operation: &Operation,
    observation: &Observation,
) -> Option<Naming> {
    let name = run.program.file_name();
    let Some(name) = name.known() else {
        // Among the words of an unknown program, `*t` is far more likely a file than `git`.
        let could_be = operation.certainty == Certainty::Does && name.has_known_text();
        let could_be = could_be && name.could_be(wanted);
        return unknown_naming(could_be, wanted, &name, observation);
    };
    let path = run.program.known_start();
    if path.contains("://") {
        return None;
    }
    if program_name(name) != program_name(wanted) {
        // The module `wallet.cli`, the image `wallet:1.5` and the package `nixpkgs#wallet` may all be it.
        let is_its_module = run.lookup == Lookup::Module && name.split('.').next() == Some(wanted);
        let package = name
            .rsplit('#')
            .next()
            .and_then(|name| name.split([':', '@']).next());
        let is_its_package = operation.certainty == Certainty::May && package == Some(wanted);
        return (is_its_module || is_its_package).then_some(Naming::SameName);
    }
    let is_local_file = run.lookup == Lookup::File && !path.contains('/');
    Some(if is_local_file {
        Naming::SameName
    } else {
        Naming::Is
    })
}

/// For a first word whose last name is not known in full.
fn unknown_naming(
    could_be: bool,
    wanted: &str,
    name: &Word,
    observation: &Observation,
) -> Option<Naming> {
    // A word that splits may be a whole command, whatever it ends with.
    let may_be_it = name.could_be(wanted) || name.splits_freely();
    if may_be_it && observation.hints([name]).mention(wanted) {
        Some(Naming::Hinted)
    } else {
        could_be.then_some(Naming::Could)
    }
}

/// The names of the folders and the file, as a module's name has them.
fn module_names(file: &Path) -> Vec<String> {
    let module = match file.parent() {
        Some(package) if file.ends_with("__main__.py") => package.to_owned(),
        _ => file.with_extension(""),
    };
    let names = module
        .iter()
        .map(|name| name.to_string_lossy().into_owned());
    names.collect()
}

/// `script` has its links resolved.
fn script_naming(script: &Script, wanted: &str, run: &Run, step: Step<'_>) -> Option<Naming> {
    let file = &script.file;
    let real = |word: &Word| {
        let path = word.path_from(step.operation.cwd.as_deref())?;
        Some(real_path(step.observed.files, &path))
    };
    let Some(text) = run.program.known() else {
        let mut names = run.program.split("/");
        let name = names.pop()?;
        names.push(Word::new("."));
        let could_be = name.could_be(wanted)
            && match real(&Word::join(&names, "/")).filter(|_| !run.program.starts_unknown()) {
                Some(folder) => script.is_at(&folder.join(wanted), step),
                None => name.has_known_text(),
            };
        if name.is(wanted) && could_be {
            return Some(Naming::SameName);
        }
        return unknown_naming(could_be, wanted, &name, step.observed.observation);
    };
    if let Some(naming) = module_naming(script, text, run.lookup, step) {
        return Some(naming);
    }
    let has_name = Path::new(text)
        .file_name()
        .is_some_and(|name| name == wanted);
    if run.lookup == Lookup::SearchPath && !text.contains('/') {
        return has_name.then_some(Naming::SameName);
    }
    let Some(path) = real(&run.program) else {
        return has_name.then_some(Naming::SameName);
    };
    // An unknown launcher may change the folder, and some agents do not say that they have.
    let may_start_elsewhere = step.only_may_happen() || step.observed.may_run_elsewhere;
    let relative = Path::new(text.trim_start_matches(['.', '/']));
    let could_lead_to_it = !text.starts_with('/') && has_name && file.ends_with(relative);
    // Node takes `scripts/pay` for `scripts/pay.js`.
    let lacks_only_ending = (run.lookup == Lookup::File || step.only_may_happen())
        && path.file_name() == file.file_stem()
        && script.is_at(&path.with_file_name(wanted), step);
    if script.is_at(&path, step) {
        Some(Naming::Is)
    } else {
        (may_start_elsewhere && could_lead_to_it || lacks_only_ending).then_some(Naming::SameName)
    }
}

/// A module is looked for in the working folder first, and then in folders that are not known.
fn module_naming(script: &Script, module: &str, lookup: Lookup, step: Step<'_>) -> Option<Naming> {
    let names: Vec<String> = module.split('.').map(str::to_owned).collect();
    let may_be_module = lookup == Lookup::Module || step.only_may_happen() && names.len() > 1;
    if !may_be_module || !module_names(&script.file).ends_with(&names) {
        return None;
    }
    let cwd = step.operation.cwd.as_deref();
    let here = cwd.map(|cwd| real_path(step.observed.files, &cwd.join(names.join("/") + ".py")));
    Some(if here.is_some_and(|path| script.is_at(&path, step)) {
        Naming::Is
    } else {
        Naming::SameName
    })
}
