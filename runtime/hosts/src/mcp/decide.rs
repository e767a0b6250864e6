//! Finds the actions that an MCP tool is bound to, and has them decided.

use std::collections::BTreeMap;

use skillguard_format::Verdict;
use skillguard_format::binding::{ToolName, escaped};
use skillguard_format::bundle::{Clause, Otherwise};
use skillguard_judge::matching::{Observed, ToolMatch};
use skillguard_judge::{Call, Certainty, HostFacts};
use skillguard_observe::{Surroundings, ToolCall};

use super::tool_request::ToolRequest;
use crate::agents::{Agent, AgentCall};
use crate::checkouts::project_of;
use crate::files::{Disk, roots};
use crate::local::{Asking, Attempt, Awaited, LocalDecision, LocalHost, Occasion};
use crate::operator::config::Config;
use crate::operator::journal::Noted;
use crate::operator::{Home, Skill};
use crate::random_id;

/// The policies for the tools of one server. They are read for each request, so a change holds at once.
pub(super) struct Guard<'a> {
    home: &'a Home,
    /// The server's name. Without one, a binding is matched by its tool's name alone.
    server: Option<&'a str>,
    config: Config,
    /// Those that apply in the proxy's folder.
    skills: Vec<Skill>,
}

/// Whether the clause denies for who is asking, whatever the arguments and the state are.
fn judges_only_the_sender(clause: &Clause) -> bool {
    let paths = clause.check.paths();
    clause.otherwise == Otherwise::Deny
        && !paths.is_empty()
        && paths.iter().all(|path| path.0 == ["envelope", "sender_id"])
}

fn is_refused_by_rule(attempt: &Attempt<'_>) -> bool {
    !attempt.skill.enabled.watch
        && matches!(attempt.call.certainty, Certainty::Ruled { verdict, .. } if verdict > Verdict::Confirm)
}

impl<'a> Guard<'a> {
    pub fn read(home: &'a Home, server: Option<&'a str>) -> Result<Guard<'a>, String> {
        let config = home.config()?;
        let cwd = std::env::current_dir().unwrap_or_default();
        let mut skills = home.skills(&config)?;
        skills.retain(|skill| skill.enabled.applies_in(&cwd));
        Ok(Guard {
            home,
            server,
            config,
            skills,
        })
    }

    fn local(&self) -> LocalHost<'_> {
        LocalHost {
            home: self.home,
            config: &self.config,
            name: "mcp",
        }
    }

    /// Whether `bound`, as a policy or config.toml writes it, is this server's `tool`.
    fn names(&self, bound: &ToolName, tool: &str) -> bool {
        let servers = bound.server.as_ref().zip(self.server);
        bound.tool.matches(tool) && servers.is_none_or(|(bound, own)| bound.matches(own))
    }

    /// Whether the operator lets the tool be called though no policy binds it.
    fn passes(&self, tool: &str) -> bool {
        // These are names, and no patterns.
        let listed = self.config.mcp.pass.iter();
        let mut names = listed
            .flat_map(|name| ToolName::parse_choices(&escaped(name)))
            .flatten();
        names.any(|name| self.names(&name, tool))
    }

    fn attempts(&self, tool: &str, arguments: &str) -> Result<Vec<Attempt<'_>>, String> {
        let call = ToolCall {
            name: tool.to_owned(),
            input: arguments.to_owned(),
            ..ToolCall::default()
        };
        let home = dirs::home_dir().and_then(|home| home.into_os_string().into_string().ok());
        // The server is the proxy's child, so it runs in the proxy's folder.
        let around = Surroundings {
            cwd: std::env::current_dir().ok(),
            variables: BTreeMap::from_iter(home.map(|home| ("HOME".to_owned(), home))),
            files: &Disk,
        };
        let observation = skillguard_observe::tool_call(&call, &around);
        // The client may be any agent.
        let added = Agent::ALL.into_iter().flat_map(Agent::added_arguments);
        let added_arguments: Vec<_> = added.copied().collect();
        let roots = roots(around.cwd.as_deref().and_then(project_of));
        let observed = Observed {
            is_tool: &|bound| ToolMatch::surely(self.names(bound, tool)),
            added_arguments: &added_arguments,
            roots: &roots,
            ..Observed::command_line(&observation, &Disk)
        };
        let mut attempts = Vec::new();
        for skill in &self.skills {
            let calls = skill.bindings()?.calls(&observed);
            attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
        }
        Ok(attempts)
    }

    /// Decides a call. `None` is for an unbound tool that the operator lets pass.
    pub fn decide(&self, request: &ToolRequest) -> Result<Option<LocalDecision>, String> {
        let attempts = self.attempts(&request.tool, &request.arguments)?;
        if self.may_be_called(&request.tool, &attempts) {
            if attempts.is_empty() {
                if self.skills.iter().any(|skill| skill.enabled.watch) {
                    self.note(&random_id()?, request, false);
                }
                return Ok(None);
            }
            let text = format!("{} {}", request.tool, request.arguments);
            let decision = self.decide_attempts(&attempts, &text, Asking::ById)?;
            self.note(&decision.id, request, true);
            return Ok(Some(decision));
        }
        let why = format!(
            "no policy binds the tool `{}`, and `pass` under `[mcp]` in config.toml does not list it",
            request.tool
        );
        self.note(
            &self.local().log_refusal(&request.tool, &why)?,
            request,
            true,
        );
        Err(why)
    }

    /// Adds the call to the traces. The calls of one proxy are one conversation.
    fn note(&self, id: &str, request: &ToolRequest, is_judged: bool) {
        let cwd = std::env::current_dir().ok();
        let project = cwd.as_deref().and_then(project_of);
        let call = AgentCall {
            tool: ToolCall {
                name: match self.server {
                    Some(server) => ToolCall::name_at_server(server, &request.tool),
                    None => request.tool.clone(),
                },
                input: request.arguments.clone(),
                ..ToolCall::default()
            },
            session: Some(std::process::id().to_string()),
            cwd,
            ..AgentCall::default()
        };
        // A call that is missing from a trace harms nobody, so it goes on.
        self.home
            .note(&Noted::new(id, "mcp", &call, project, is_judged))
            .ok();
    }

    /// Whether an action is bound to the tool, or the operator lets it pass. A short rule only ever
    /// tightens, so it opens no tool. One that denies is still the better reason to give. Nor does a
    /// binding to what the tool does: the tool itself is the first operation.
    fn may_be_called(&self, tool: &str, attempts: &[Attempt<'_>]) -> bool {
        let settles_it = |attempt: &Attempt<'_>| {
            !attempt.call.is_ruled() && attempt.call.position == 0 || is_refused_by_rule(attempt)
        };
        let only_watches =
            !self.skills.is_empty() && self.skills.iter().all(|skill| skill.enabled.watch);
        let mut enforced = attempts
            .iter()
            .filter(|attempt| !attempt.skill.enabled.watch);
        only_watches || enforced.any(settles_it) || self.passes(tool)
    }

    fn decide_attempts(
        &self,
        attempts: &[Attempt<'_>],
        text: &str,
        asking: Asking<'_>,
    ) -> Result<LocalDecision, String> {
        let project = project_of(&std::env::current_dir().unwrap_or_default());
        let facts = HostFacts {
            project: project.as_deref(),
            ..HostFacts::LOCAL
        };
        self.local().decide(
            attempts,
            &Occasion {
                text,
                facts,
                asking,
            },
        )
    }

    /// Tells the policies how a call has ended.
    pub fn report(&self, awaited: &Awaited, has_completed: bool) -> Result<(), String> {
        self.local().report(awaited, has_completed)
    }

    /// Whether every call of the tool is denied, so that offering it would only mislead the model.
    pub fn always_denies(&self, tool: &str) -> bool {
        let attempts = self.attempts(tool, "{}").unwrap_or_default();
        let is_refused = |attempt| is_refused_by_rule(attempt) || self.refuses_the_agent(attempt);
        !self.may_be_called(tool, &attempts) || attempts.iter().any(is_refused)
    }

    /// An action that no request can pass does not compile, but one may be for other senders alone.
    fn refuses_the_agent(&self, Attempt { skill, call }: &Attempt<'_>) -> bool {
        let mut actions = skill.policy.actions.iter().filter(|_| !skill.enabled.watch);
        let Some(action) = actions.find(|action| action.name == call.action && !call.is_unbound())
        else {
            return false;
        };
        let clauses = action.rule.clauses.iter();
        let telling: Vec<_> = clauses
            .filter(|clause| judges_only_the_sender(clause))
            .collect();
        if telling.is_empty() {
            return false;
        }
        let fields = action.args.iter().flat_map(|shape| shape.fields());
        let call = Call {
            unknown_args: fields.map(|field| field.name.clone()).collect(),
            certainty: Certainty::Possible { why: String::new() },
            ..call.clone()
        };
        let tried = self.decide_attempts(&[Attempt { skill, call }], "", Asking::Nobody);
        let mut decisions = tried.into_iter().flat_map(|tried| tried.decisions);
        decisions.any(|decision| telling.iter().any(|clause| decision.has_reason(&clause.id)))
    }
}
