//! What becomes of each message, in the revisions 2025-11-25 and 2026-07-28.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillguard_format::Verdict;
use skillguard_judge::json::{Object, member, parse_object, text_at};

use super::actions::Actions;
use super::decide::Guard;
use super::tool_lists::ToolLists;
use super::tool_request::{ToolRequest, has_lookalike, invalid_request};
use crate::local::{Awaited, approval_advice};
use crate::operator::Home;
use crate::{APPROVAL_SECONDS, now, random_id, without_panic};

/// The name of the proxy's question. Each token that the proxy makes up starts with it too.
const QUESTION_NAME: &str = "skillguard";

/// Where a line goes.
pub(super) enum Route {
    ToServer(String),
    ToClient(String),
    Nowhere,
}

/// Whose tools the client calls.
#[derive(Clone, Copy)]
pub(super) enum Tools<'a> {
    /// Those of another server, with its name if that is given.
    OfServer(Option<&'a str>),
    /// The enabled actions.
    Actions,
}

/// A question that the proxy has asked the client's user.
struct Question {
    /// The id of the approval that a yes gives.
    approval: String,
    asked_at: f64,
    /// The call that waits for the answer. A stateless client sends its call again instead.
    waiting: Option<ToolRequest>,
}

/// An allowed call that the server has answered with a question of its own.
#[derive(PartialEq, Eq, Hash)]
struct Unfinished {
    fingerprint: String,
    /// The server's token, which the client sends back with its answer.
    request_state: String,
}

pub(super) struct Session<'a> {
    home: &'a Home,
    tools: Tools<'a>,
    /// What the client said that it can do, in `initialize`.
    capabilities: Value,
    /// By the token under which the answer comes back.
    questions: HashMap<String, Question>,
    /// The fingerprint of each allowed stateless call that the server has not answered, by its id.
    in_flight: HashMap<String, String>,
    /// Each with the time of the server's question. When such a call comes again, it is no new
    /// call.
    unfinished: HashMap<Unfinished, (f64, Option<Awaited>)>,
    tool_lists: ToolLists,
    /// By the id of a call that was passed on: the moves that wait for its result.
    awaited: HashMap<String, Awaited>,
}

/// Reads a line that every server would read in the same way. The error is the reply to it.
fn parse_unambiguous(line: &str) -> Result<Object, String> {
    let refuse = |why| Err(invalid_request(RawValue::NULL, why));
    if line.trim_start().starts_with('[') {
        return refuse("it is a batch");
    }
    // Some readers end a line there, and would find a second message inside this one.
    if line.trim_end().contains('\r') {
        return refuse("it holds a carriage return");
    }
    let message = parse_object(line).map_err(|why| {
        let members: Object = serde_json::from_str(line).unwrap_or_default();
        let id = members.get("id").map_or(RawValue::NULL, Box::as_ref);
        invalid_request(id, &format!("it {why}"))
    })?;
    if has_lookalike(&message, &["method", "params", "id"]) {
        return refuse("a key is in the wrong case");
    }
    Ok(message)
}

fn is_yes(answer: &Value) -> bool {
    let approve = &answer["content"]["approve"];
    answer["action"] == "accept" && (approve.is_null() || *approve == true)
}

impl<'a> Session<'a> {
    pub fn new(home: &'a Home, tools: Tools<'a>) -> Session<'a> {
        Session {
            home,
            tools,
            capabilities: Value::Null,
            questions: HashMap::new(),
            in_flight: HashMap::new(),
            unfinished: HashMap::new(),
            tool_lists: ToolLists::default(),
            awaited: HashMap::new(),
        }
    }

    /// Takes a line from the client, or `None` for one that was too long.
    pub fn read_client(&mut self, line: Option<&[u8]>) -> Route {
        let Some(line) = line.and_then(|line| str::from_utf8(line).ok()) else {
            let why = "it is over 64 MiB, or not UTF-8";
            return Route::ToClient(invalid_request(RawValue::NULL, why));
        };
        if line.trim().is_empty() {
            return Route::Nowhere;
        }
        let message = match parse_unambiguous(line) {
            Ok(message) => message,
            Err(reply) => return Route::ToClient(reply),
        };
        self.forget_expired();
        match text_at(&message, "method").as_deref() {
            Some("tools/call") => return self.read_call(line, message),
            Some("initialize") => {
                self.capabilities = member(&message, "params")["capabilities"].clone();
            }
            Some("notifications/cancelled") => {
                let request_id = member(&message, "params")["requestId"].to_string();
                // The server has never heard of a call that waits.
                if let Some(cancellation) = self.withdraw(&request_id) {
                    return Route::ToClient(cancellation);
                }
            }
            Some("tools/list") => self.tool_lists.expect(&member(&message, "id")),
            Some(_) => {}
            None => {
                if let Some(token) = text_at(&message, "id")
                    && token.starts_with(QUESTION_NAME)
                {
                    return self.read_answer(&token, &member(&message, "result"));
                }
            }
        }
        Route::ToServer(line.to_owned())
    }

    /// Takes a line from the server, and gives the one for the client.
    pub fn read_server(&mut self, line: Vec<u8>) -> Vec<u8> {
        self.watch_server(&line);
        let Tools::OfServer(server) = self.tools else {
            return line;
        };
        let shortened = self.tool_lists.shortened(&line, self.home, server);
        shortened.map_or(line, String::into_bytes)
    }

    /// Looks at a line from the server, to see whether it ends an allowed call, or answers one with a
    /// question.
    fn watch_server(&mut self, line: &[u8]) {
        if self.in_flight.is_empty() && self.awaited.is_empty() {
            return;
        }
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        if !message["method"].is_null() {
            return;
        }
        let (id, result) = (message["id"].to_string(), &message["result"]);
        let awaited = self.awaited.remove(&id);
        if let Some(fingerprint) = self.in_flight.remove(&id)
            && result["resultType"] == "input_required"
        {
            let call = Unfinished {
                fingerprint,
                request_state: result["requestState"].as_str().unwrap_or("").to_owned(),
            };
            self.unfinished.insert(call, (now(), awaited));
        } else if let Some(awaited) = awaited {
            // A result with no content only says that the work has been taken on as a task.
            let has_completed = result["content"].is_array() && result["isError"] != true;
            let guard = Guard::read(self.home, None);
            // If this fails the move is not made, which is the safe side.
            guard
                .and_then(|guard| guard.report(&awaited, has_completed))
                .ok();
        }
    }

    fn forget_expired(&mut self) {
        let oldest = now() - APPROVAL_SECONDS;
        // A call that waits must still get its reply, however late the answer comes.
        self.questions
            .retain(|_, question| question.waiting.is_some() || question.asked_at > oldest);
        self.unfinished
            .retain(|_, (asked_at, _)| *asked_at > oldest);
    }

    /// The client has cancelled a call, so its question no longer waits or reserves anything. Gives
    /// the line that closes the question's dialog, if there is one.
    fn withdraw(&mut self, request_id: &str) -> Option<String> {
        let is_about_it = |_: &String, question: &mut Question| {
            let waiting = question.waiting.as_ref();
            waiting.is_some_and(|request| request.id.get() == request_id)
        };
        let (token, Question { approval, .. }) = self.questions.extract_if(is_about_it).next()?;
        // Identical calls share one approval.
        let mut others = self.questions.values();
        if !others.any(|other| other.approval == approval)
            && let Ok(store) = self.home.store()
        {
            // If this fails, the approval and its reservation expire by themselves.
            store.forget_approval(&approval).ok();
        }
        let params = json!({"requestId": token, "reason": "the call was cancelled"});
        let method = "notifications/cancelled";
        Some(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string())
    }

    /// The proxy is ending, so no answer can come to a call that waits.
    pub fn withdraw_all(&mut self) {
        let waiting = self
            .questions
            .values()
            .filter_map(|question| question.waiting.as_ref());
        let ids: Vec<_> = waiting.map(|request| request.id.to_string()).collect();
        for id in ids {
            self.withdraw(&id);
        }
    }

    fn read_call(&mut self, line: &str, message: Object) -> Route {
        // With no id it is a notification, and a refusal could not be sent.
        let Some(id) = message.get("id").cloned() else {
            return Route::Nowhere;
        };
        let mut request = match ToolRequest::read(line, &id, message) {
            Ok(request) => request,
            Err(why) => return Route::ToClient(invalid_request(&id, &why)),
        };
        let token = request.request_state();
        let call = Unfinished {
            fingerprint: request.fingerprint(),
            request_state: token.clone(),
        };
        if let Some((_, awaited)) = self.unfinished.remove(&call) {
            return self.forward(request, awaited);
        }
        if token.starts_with(QUESTION_NAME) {
            let answers = request.take_answers();
            if let Some(question) = self.questions.remove(&token) {
                return self.apply_answer(request, &question.approval, &answers[QUESTION_NAME]);
            }
        }
        self.decide(request)
    }

    /// Takes the client's response to the proxy's `elicitation/create`.
    fn read_answer(&mut self, token: &str, answer: &Value) -> Route {
        let Some(Question {
            approval,
            waiting: Some(request),
            ..
        }) = self.questions.remove(token)
        else {
            return Route::Nowhere;
        };
        // The response is an error, so the user has not been asked.
        if answer.is_null() {
            let why = format!(
                "the client could not ask about this call.\n{}",
                approval_advice(&approval)
            );
            return Route::ToClient(request.refusal(&why));
        }
        self.apply_answer(request, &approval, answer)
    }

    /// After a yes, the call is decided again on fresh state.
    fn apply_answer(&mut self, request: ToolRequest, approval: &str, answer: &Value) -> Route {
        let approved = self.home.store().and_then(|store| {
            if is_yes(answer) {
                return store.approve(approval, now());
            }
            store.forget_approval(approval)?;
            Err("the user did not approve this call".to_owned())
        });
        match approved {
            Ok(_) => self.decide(request),
            Err(why) => Route::ToClient(request.refusal(&why)),
        }
    }

    fn forward(&mut self, request: ToolRequest, awaited: Option<Awaited>) -> Route {
        if let Some(awaited) = awaited {
            self.awaited.insert(request.id.to_string(), awaited);
        }
        if request.is_stateless() {
            self.in_flight
                .insert(request.id.to_string(), request.fingerprint());
        }
        Route::ToServer(request.line)
    }

    fn decide(&mut self, request: ToolRequest) -> Route {
        let decided = without_panic(|| match self.tools {
            Tools::OfServer(server) => Guard::read(self.home, server)?.decide(&request),
            Tools::Actions => Actions::read(self.home)?.decide(&request).map(Some),
        });
        let decision = match decided {
            Ok(Some(decision)) if decision.verdict != Verdict::Allow => decision,
            Ok(allowed) => return self.forward(request, allowed.and_then(|one| one.awaited)),
            Err(why) => return Route::ToClient(request.refusal(&why)),
        };
        if let Some(approval) = &decision.approval
            && self.client_takes_forms(&request)
            && let Ok(id) = random_id()
        {
            let token = format!("{QUESTION_NAME}-{id}");
            return self.ask(request, approval, token, &decision.summary);
        }
        let why = format!("{}\n{}", decision.summary, decision.advice());
        Route::ToClient(request.refusal(&why))
    }

    fn client_takes_forms(&self, request: &ToolRequest) -> bool {
        let capabilities = if request.is_stateless() {
            request.capabilities()
        } else {
            &self.capabilities
        };
        // A client that lists no mode has the form mode alone.
        let modes = capabilities["elicitation"].as_object();
        modes.is_some_and(|modes| modes.is_empty() || modes.contains_key("form"))
    }

    fn ask(&mut self, request: ToolRequest, approval: &str, token: String, summary: &str) -> Route {
        let checkbox = json!({"type": "boolean", "title": "Allow this call", "default": true});
        let params = json!({
            "mode": "form",
            "message": format!("Skillguard: {summary}"),
            "requestedSchema": {"type": "object", "properties": {"approve": checkbox}},
        });
        let mut question = Question {
            approval: approval.to_owned(),
            asked_at: now(),
            waiting: None,
        };
        let method = "elicitation/create";
        let line = if request.is_stateless() {
            request.result(json!({
                "resultType": "input_required",
                "inputRequests": {QUESTION_NAME: {"method": method, "params": params}},
                "requestState": token,
            }))
        } else {
            question.waiting = Some(request);
            json!({"jsonrpc": "2.0", "id": token, "method": method, "params": params}).to_string()
        };
        self.questions.insert(token, question);
        Route::ToClient(line)
    }
}
