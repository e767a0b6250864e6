//! The enabled actions, as the tools of `skillc mcp --serve`.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillguard_format::bundle::Action;
use skillguard_format::spelling::quoted;
use skillguard_judge::json::{parse_object, to_raw};
use skillguard_judge::matching::runnable;

use super::schema::input_schema;
use super::tool_request::ToolRequest;
use crate::agents::Agent;
use crate::digest;
use crate::local::{LocalDecision, LocalHost};
use crate::operator::config::Config;
use crate::operator::{Home, Skill};
use crate::run::{ActionRun, Streams};

/// Clients put the server's name before a tool's, and models take 64 characters in all.
const MAX_NAME_CHARS: usize = 40;

/// The skills whose actions are offered. They are read for each request, so a change holds at once.
pub(super) struct Actions<'a> {
    home: &'a Home,
    config: Config,
    /// All that are enabled, since the short rules of each hold for what an action runs.
    skills: Vec<Skill>,
    cwd: PathBuf,
}

struct Tool<'s> {
    name: String,
    skill: &'s Skill,
    action: &'s Action,
}

/// The text, in the characters that a tool's name may have.
fn as_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    name.chars().take(MAX_NAME_CHARS).collect()
}

/// Gives each tool whose name is empty, or is also that of another, a longer one.
fn rename_namesakes(tools: &mut [Tool<'_>], longer: impl Fn(&Tool<'_>) -> String) {
    let names = Vec::from_iter(tools.iter().map(|tool| tool.name.clone()));
    for tool in tools {
        if tool.name.is_empty() || names.iter().filter(|name| **name == tool.name).count() > 1 {
            tool.name = longer(tool);
        }
    }
}

impl<'a> Actions<'a> {
    pub fn read(home: &'a Home) -> Result<Actions<'a>, String> {
        let config = home.config()?;
        let cwd = std::env::current_dir();
        Ok(Actions {
            home,
            skills: home.skills(&config)?,
            config,
            cwd: cwd.map_err(|error| format!("cannot tell the working folder: {error}"))?,
        })
    }

    /// One for each action that has something to run, of the skills that are enforced in this folder.
    fn tools(&self) -> Vec<Tool<'_>> {
        let mut tools = Vec::new();
        for skill in &self.skills {
            if skill.enabled.watch || !skill.enabled.applies_in(&self.cwd) {
                continue;
            }
            for action in &skill.policy.actions {
                if !runnable(action, &skill.enabled.folder).is_empty() {
                    let name = as_name(&action.name);
                    tools.push(Tool {
                        name,
                        skill,
                        action,
                    });
                }
            }
        }
        let full_name = |tool: &Tool<'_>| format!("{}/{}", tool.skill.name, tool.action.name);
        rename_namesakes(&mut tools, |tool| as_name(&full_name(tool)));
        rename_namesakes(&mut tools, |tool| {
            format!("{}_{}", tool.name, &digest(full_name(tool))[..6])
        });
        tools
    }

    /// The result of `tools/list`.
    pub fn list(&self) -> Value {
        let describe = |Tool {
                            name,
                            skill,
                            action,
                        }: Tool<'_>| {
            let origin = format!(
                "The action {} of the skill {}.",
                quoted(&action.name),
                skill.name
            );
            let description = format!("{origin} {}", action.description);
            json!({"name": name, "description": description.trim_end(), "inputSchema": input_schema(action)})
        };
        json!({"tools": Vec::from_iter(self.tools().into_iter().map(describe))})
    }

    fn with_run<T>(
        &self,
        request: &ToolRequest,
        work: impl FnOnce(&ActionRun<'_>) -> Result<T, String>,
    ) -> Result<T, String> {
        let found = self
            .tools()
            .into_iter()
            .find(|tool| tool.name == request.tool);
        let Tool { skill, action, .. } = found
            .ok_or_else(|| format!("no enabled action is the tool {}", quoted(&request.tool)))?;
        let mut args =
            parse_object(&request.arguments).map_err(|why| format!("`arguments` {why}"))?;
        let declared = action.args.as_ref().map_or(&[][..], |shape| shape.fields());
        for added in Agent::ALL.into_iter().flat_map(Agent::added_arguments) {
            if !declared.iter().any(|field| field.name == *added) {
                args.remove(*added);
            }
        }
        work(&ActionRun {
            local: &LocalHost {
                home: self.home,
                config: &self.config,
                name: "mcp",
            },
            skill,
            action,
            args: to_raw(&args).get(),
            cwd: &self.cwd,
        })
    }

    pub fn decide(&self, request: &ToolRequest) -> Result<LocalDecision, String> {
        self.with_run(request, |run| run.decide(&self.skills))
    }

    /// Runs the action of a call that has been allowed.
    pub fn execute(&self, request: &ToolRequest, mut streams: Streams<'_>) -> Result<(), String> {
        self.with_run(request, |run| run.execute(&mut streams))
    }
}
