//! What becomes of each message, in the revisions 2025-11-25 and 2026-07-28.

use std::collections::HashMap;

use serde_json::{Value, json};
use skillguard_format::Verdict;
use skillguard_judge::Bindings;
use skillguard_judge::json::{Object, parse_object, text_at, to_raw};

use crate::local::{Asking, Attempt, LocalDecision, LocalHost};
use crate::operator::Home;
use crate::{APPROVAL_SECONDS, digest, now, random_id};

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
/// Starts each id and `requestState` of ours, and names our question.
const OURS: &str = "skillguard";

pub(super) enum Step {
    Forward(Vec<u8>),
    Answer(Vec<u8>),
    Drop,
}

/// A `tools/call`.
struct Request {
    line: String,
    message: Object,
    params: Object,
    tool: String,
    arguments: String,
    meta: Value,
}

pub(super) struct Session<'a> {
    home: &'a Home,
    server: Option<&'a str>,
    /// From `initialize`.
    capabilities: Value,
    /// By our token: the approval that a yes gives, when it was asked, and in the older revision the waiting call.
    questions: HashMap<String, (String, f64, Option<Request>)>,
    /// By request id: the allowed calls that the server has not answered.
    in_flight: HashMap<String, String>,
    /// Allowed calls for which the server asked a question of its own. Their retry is no new call.
    unfinished: HashMap<(String, String), f64>,
}

fn reply(id: &str, key: &str, value: &Value) -> Step {
    Step::Answer(format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#).into_bytes())
}

fn invalid(id: Option<&str>, why: &str) -> Step {
    reply(
        id.unwrap_or("null"),
        "error",
        &json!({"code": -32600, "message": format!("Skillguard refuses this message: {why}")}),
    )
}

/// A server that reads keys without regard to case would see another call than we do.
fn has_lookalike(object: &Object, keys: &[&str]) -> bool {
    object.keys().any(|own| {
        keys.iter()
            .any(|key| own != key && own.to_uppercase().to_lowercase() == *key)
    })
}

fn is_yes(answer: &Value) -> bool {
    answer["action"] == "accept"
        && matches!(
            answer["content"]["approve"],
            Value::Null | Value::Bool(true)
        )
}

impl Request {
    fn read(line: &str, message: Object) -> Result<Request, String> {
        let params = parse_object(message.get("params").map_or("", |json| json.get()))
            .map_err(|why| format!("`params` {why}"))?;
        let tool =
            text_at(&params, "name").filter(|_| !has_lookalike(&params, &["name", "arguments"]));
        let arguments = params
            .get("arguments")
            .map(|json| json.get())
            .filter(|json| *json != "null")
            .unwrap_or("{}")
            .to_owned();
        let meta = params
            .get("_meta")
            .and_then(|json| serde_json::from_str(json.get()).ok())
            .unwrap_or_default();
        Ok(Request {
            line: line.to_owned(),
            tool: tool.ok_or("it does not name one tool")?,
            message,
            params,
            arguments,
            meta,
        })
    }

    fn id(&self) -> &str {
        self.message.get("id").map_or("null", |id| id.get())
    }

    fn is_stateless(&self) -> bool {
        self.meta[VERSION].is_string()
    }

    fn fingerprint(&self) -> String {
        digest(json!([self.tool, self.arguments]).to_string())
    }

    fn refusal(&self, why: &str) -> Step {
        let mut result = json!({"content": [{"type": "text", "text": format!("Skillguard: {why}")}], "isError": true});
        if self.is_stateless() {
            result["resultType"] = json!("complete");
        }
        reply(self.id(), "result", &result)
    }

    /// Takes out the answer to our question, which the server never asked.
    fn take_answer(&mut self) -> Value {
        self.params.remove("requestState");
        let answers = self
            .params
            .remove("inputResponses")
            .and_then(|json| serde_json::from_str::<Value>(json.get()).ok());
        self.message
            .insert("params".to_owned(), to_raw(&self.params));
        self.line = to_raw(&self.message).to_string();
        answers.unwrap_or_default()[OURS].clone()
    }
}

impl<'a> Session<'a> {
    pub fn new(home: &'a Home, server: Option<&'a str>) -> Session<'a> {
        let (questions, in_flight, unfinished) = Default::default();
        Session {
            home,
            server,
            capabilities: Value::Null,
            questions,
            in_flight,
            unfinished,
        }
    }

    pub fn read_client(&mut self, line: Option<&[u8]>) -> Step {
        let Some(line) = line.and_then(|line| str::from_utf8(line).ok()) else {
            return invalid(None, "it is over 64 MiB, or not UTF-8");
        };
        let message = match parse_object(line) {
            _ if line.trim().is_empty() => return Step::Drop,
            _ if line.trim_start().starts_with('[') => return invalid(None, "it is a batch"),
            // Some readers end a line there, and would find a second message inside this one.
            _ if line.trim_end().contains('\r') => {
                return invalid(None, "it holds a carriage return");
            }
            Ok(message) if has_lookalike(&message, &["method", "params", "id"]) => {
                return invalid(None, "a key is in the wrong case");
            }
            Ok(message) => message,
            Err(why) => {
                let id = serde_json::from_str::<Object>(line)
                    .ok()
                    .and_then(|mut message| message.remove("id"));
                return invalid(id.as_ref().map(|id| id.get()), &format!("it {why}"));
            }
        };
        self.questions.retain(|_, (_, asked_at, waiting)| {
            waiting.is_some() || *asked_at + APPROVAL_SECONDS > now()
        });
        let part = |key: &str| {
            message
                .get(key)
                .and_then(|json| serde_json::from_str::<Value>(json.get()).ok())
                .unwrap_or_default()
        };
        match text_at(&message, "method").as_deref() {
            Some("tools/call") if !message.contains_key("id") => return Step::Drop,
            Some("tools/call") => {
                let id = part("id").to_string();
                return Request::read(line, message)
                    .map_or_else(|why| invalid(Some(&id), &why), |request| self.call(request));
            }
            Some("initialize") => self.capabilities = part("params")["capabilities"].clone(),
            Some("notifications/cancelled") => {
                self.withdraw(&part("params")["requestId"].to_string());
            }
            None if text_at(&message, "id").is_some_and(|id| id.starts_with(OURS)) => {
                let question = text_at(&message, "id").and_then(|id| self.questions.remove(&id));
                let Some((approval, _, Some(request))) = question else {
                    return Step::Drop;
                };
                return self.answered(request, &approval, &part("result"));
            }
            _ => {}
        }
        Step::Forward(line.into())
    }

    /// The client has cancelled a call, so its question no longer waits or reserves anything.
    fn withdraw(&mut self, request_id: &str) {
        let is_cancelled = |_: &String, (.., waiting): &mut (String, f64, Option<Request>)| {
            waiting
                .as_ref()
                .is_some_and(|request| request.id() == request_id)
        };
        let withdrawn: Vec<_> = self.questions.extract_if(is_cancelled).collect();
        for (_, (approval, ..)) in withdrawn {
            // Identical calls share one approval.
            let is_shared = self
                .questions
                .values()
                .any(|(other, ..)| *other == approval);
            if !is_shared && let Ok(store) = self.home.store() {
                // If this fails, the approval and its reservation expire by themselves.
                store.forget_approval(&approval).ok();
            }
        }
    }

    pub fn watch_server(&mut self, line: &[u8]) {
        let message = (!self.in_flight.is_empty())
            .then(|| serde_json::from_slice::<Value>(line).ok())
            .flatten()
            .unwrap_or_default();
        let call = message["method"]
            .is_null()
            .then(|| self.in_flight.remove(&message["id"].to_string()))
            .flatten();
        if let Some(call) = call.filter(|_| message["result"]["resultType"] == "input_required") {
            self.unfinished.insert(
                (
                    call,
                    message["result"]["requestState"]
                        .as_str()
                        .unwrap_or("")
                        .to_owned(),
                ),
                now(),
            );
        }
    }

    fn call(&mut self, mut request: Request) -> Step {
        let state = text_at(&request.params, "requestState").unwrap_or_default();
        self.unfinished
            .retain(|_, since| *since + APPROVAL_SECONDS > now());
        if self
            .unfinished
            .remove(&(request.fingerprint(), state.clone()))
            .is_some()
        {
            return self.forward(request);
        }
        if state.starts_with(OURS) {
            let answer = request.take_answer();
            if let Some((approval, ..)) = self.questions.remove(&state) {
                return self.answered(request, &approval, &answer);
            }
        }
        self.judged(request)
    }

    /// A yes is judged again, on fresh state.
    fn answered(&mut self, request: Request, approval: &str, answer: &Value) -> Step {
        let store = self.home.store();
        match store.and_then(|store| {
            if is_yes(answer) {
                store.approve(approval, now())
            } else {
                store.forget_approval(approval)
            }
        }) {
            Ok(_) if is_yes(answer) => self.judged(request),
            Ok(_) => request.refusal("the user did not approve this call"),
            Err(why) => request.refusal(&why),
        }
    }

    fn forward(&mut self, request: Request) -> Step {
        if request.is_stateless() {
            self.in_flight
                .insert(request.id().to_owned(), request.fingerprint());
        }
        Step::Forward(request.line.into_bytes())
    }

    /// `None` for a tool that the operator lets pass. The folder is read each time, so a change holds at once.
    fn judge(&self, request: &Request) -> Result<Option<LocalDecision>, String> {
        let (config, cwd) = (self.home.config()?, std::env::current_dir().ok());
        let (skills, local) = (
            self.home.skills(&config)?,
            LocalHost {
                home: self.home,
                config: &config,
                name: "mcp",
            },
        );
        let is_named = |name: &str| match name.split_once('/') {
            Some((server, tool)) => {
                tool == request.tool && self.server.is_none_or(|own| own == server)
            }
            None => name == request.tool,
        };
        let here = skills.iter().filter(|skill| {
            skill
                .enabled
                .applies_in(cwd.as_deref().unwrap_or("".as_ref()))
        });
        let attempts: Vec<_> = here
            .flat_map(|skill| {
                Bindings::tool_calls(&skill.policy, is_named, &request.arguments, cwd.as_deref())
                    .into_iter()
                    .map(move |call| Attempt { skill, call })
            })
            .collect();
        match attempts.is_empty() {
            false => local
                .decide(&attempts, &request.arguments, Asking::ById)
                .map(Some),
            true if config.mcp.pass.iter().any(|name| is_named(name)) => Ok(None),
            true => {
                let why = format!(
                    "no policy binds the tool `{}`, and `pass` under `[mcp]` in config.toml does not list it",
                    request.tool
                );
                local.log_refusal(&request.tool, &why).and(Err(why))
            }
        }
    }

    fn judged(&mut self, request: Request) -> Step {
        let judged = crate::without_panic(|| self.judge(&request));
        let decision = match judged {
            Ok(Some(decision)) if decision.verdict != Verdict::Allow => decision,
            Ok(_) => return self.forward(request),
            Err(why) => return request.refusal(&why),
        };
        let declared = &(if request.is_stateless() {
            &request.meta[CAPABILITIES]
        } else {
            &self.capabilities
        })["elicitation"];
        let takes_forms = declared
            .as_object()
            .is_some_and(|modes| modes.is_empty() || modes.contains_key("form"));
        match (decision.approval.clone(), random_id()) {
            (Some(approval), Ok(token)) if takes_forms => self.ask(
                request,
                approval,
                format!("{OURS}-{token}"),
                &decision.summary,
            ),
            _ => request.refusal(&format!("{}\n{}", decision.summary, decision.advice())),
        }
    }

    fn ask(&mut self, request: Request, approval: String, token: String, summary: &str) -> Step {
        let schema = json!({"type": "object", "properties": {"approve": {"type": "boolean", "title": "Allow this call", "default": true}}});
        let params = json!({"mode": "form", "message": format!("Skillguard: {summary}"), "requestedSchema": schema});
        let (step, waiting) = if request.is_stateless() {
            let question = json!({OURS: {"method": "elicitation/create", "params": params}});
            (
                reply(
                    request.id(),
                    "result",
                    &json!({"resultType": "input_required", "inputRequests": question, "requestState": token}),
                ),
                None,
            )
        } else {
            let question = json!({"jsonrpc": "2.0", "id": token, "method": "elicitation/create", "params": params});
            (
                Step::Answer(question.to_string().into_bytes()),
                Some(request),
            )
        };
        self.questions.insert(token, (approval, now(), waiting));
        step
    }
}
