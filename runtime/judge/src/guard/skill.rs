//! One policy of a guard.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Target};
use skillguard_observe::{FileSystem, ToolCall};

use crate::matching::{Bindings, CalledTool, ToolMatch, Variables, check_base_url};
use crate::policy::PreparedPolicy;

/// A policy, with what its bindings start from.
pub(super) struct Skill {
    pub policy: PreparedPolicy<'static>,
    folder: PathBuf,
    /// The values of the variables in its URLs.
    variables: Variables,
}

impl Skill {
    /// Refuses a policy that would seem to guard calls and let them all pass.
    pub fn new(
        policy: &Policy,
        folder: PathBuf,
        environment: &BTreeMap<String, String>,
        files: &dyn FileSystem,
    ) -> Result<Skill, String> {
        let mut variables = Variables::new();
        for name in policy.variables() {
            if let Some(value) = environment.get(name).filter(|value| !value.is_empty()) {
                check_base_url(name, value)?;
                variables.insert(name.to_owned(), value.clone());
            }
        }
        let skill = Skill {
            policy: PreparedPolicy::owned(policy.as_hosts_enforce_it().into_owned()),
            folder,
            variables,
        };
        skill.bindings()?;
        if skill.policy.policy().bindings().next().is_none() && policy.programs.is_empty() {
            return Err(format!(
                "`{}` has no binding, so no tool call would meet it; give an action a line such as `tool \"send\"`",
                skill.name()
            ));
        }
        skill.check_scripts(files)?;
        Ok(skill)
    }

    pub fn name(&self) -> &str {
        &self.policy.policy().skill
    }

    pub fn bindings(&self) -> Result<Bindings<'_>, String> {
        Bindings::with_variables(self.policy.policy(), &self.folder, self.variables.clone())
    }

    /// Whether a binding is for the tool that is written so.
    pub fn binds_tool(&self, written: &str) -> bool {
        let tool = CalledTool {
            name: &ToolCall::name_for(written),
            hides_server: false,
            servers: &BTreeMap::new(),
        };
        let bindings = self.policy.policy().bindings();
        let mut templates = bindings.filter_map(|binding| binding.template_with(&|_| None).ok());
        templates.any(|template| {
            let Target::Tools(names) = &template.target else {
                return false;
            };
            names
                .iter()
                .any(|name| tool.compare_with(name) == ToolMatch::Is)
        })
    }

    /// With the wrong folder, no call would be taken for a script.
    fn check_scripts(&self, files: &dyn FileSystem) -> Result<(), String> {
        for binding in self.policy.policy().bindings() {
            if let Binding::Script { path, .. } = binding
                && files.exists(&self.folder.join(path)) == Some(false)
            {
                return Err(format!(
                    "`{}` guards `{path}`, which is not in `{}`; give the skill's `folder`",
                    self.name(),
                    self.folder.display()
                ));
            }
        }
        Ok(())
    }
}
