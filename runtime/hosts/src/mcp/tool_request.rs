//! A client's `tools/call`, and the proxy's own replies to a client.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillguard_judge::json::{Object, member, parse_object, text_at, to_raw};

use crate::digest;

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;

/// A JSON-RPC response.
#[derive(Serialize)]
struct Response<'a> {
    jsonrpc: &'static str,
    id: &'a RawValue,
    #[serde(flatten)]
    body: ResponseBody,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ResponseBody {
    Result(Value),
    Error { code: i32, message: String },
}

fn response(id: &RawValue, body: ResponseBody) -> String {
    let jsonrpc = "2.0";
    to_raw(&Response { jsonrpc, id, body }).to_string()
}

/// The error for a message that is not passed on, since it cannot be read in just one way.
pub(super) fn invalid_request(id: &RawValue, why: &str) -> String {
    let error = ResponseBody::Error {
        code: INVALID_REQUEST,
        message: format!("Skillguard refuses this message: {why}"),
    };
    response(id, error)
}

pub(super) fn result_for(id: &RawValue, result: Value) -> String {
    response(id, ResponseBody::Result(result))
}

pub(super) fn no_such_method(id: &RawValue, method: &str) -> String {
    let error = ResponseBody::Error {
        code: METHOD_NOT_FOUND,
        message: format!("Skillguard has no method `{method}`"),
    };
    response(id, error)
}

pub(super) fn server_error(id: &RawValue, why: &str) -> String {
    let error = ResponseBody::Error {
        code: INTERNAL_ERROR,
        message: format!("Skillguard: {why}"),
    };
    response(id, error)
}

/// Whether a key differs from one of `keys` only in case. A server that reads keys without regard
/// to case would see another call than the proxy does.
pub(super) fn has_lookalike(object: &Object, keys: &[&str]) -> bool {
    object.keys().any(|found| {
        // Upper case comes first, since that makes a plain letter of one such as the long s.
        let folded = found.to_uppercase().to_lowercase();
        folded != *found && keys.contains(&folded.as_str())
    })
}

/// A `tools/call`.
pub(super) struct ToolRequest {
    /// The line that goes to the server if the call is allowed.
    pub line: String,
    pub id: Box<RawValue>,
    pub tool: String,
    /// JSON text.
    pub arguments: String,
    message: Object,
    params: Object,
    /// `params._meta`, or `null`.
    meta: Value,
}

impl ToolRequest {
    /// `message` is `line`, parsed.
    pub fn read(line: &str, id: &RawValue, message: Object) -> Result<ToolRequest, String> {
        let params = message.get("params").map_or("{}", |json| json.get());
        let params = parse_object(params).map_err(|why| format!("`params` {why}"))?;
        let tool = match text_at(&params, "name") {
            Some(tool) if !has_lookalike(&params, &["name", "arguments"]) => tool,
            _ => return Err("it does not name one tool".to_owned()),
        };
        let arguments = match params.get("arguments").map(|json| json.get()) {
            None | Some("null") => "{}",
            Some(json) => json,
        };
        Ok(ToolRequest {
            line: line.to_owned(),
            id: id.to_owned(),
            tool,
            arguments: arguments.to_owned(),
            meta: member(&params, "_meta"),
            message,
            params,
        })
    }

    /// Whether it is of the revision 2026-07-28, in which each request stands alone. A question is
    /// then a result, and the client sends the call again with the answer.
    pub fn is_stateless(&self) -> bool {
        self.meta[VERSION].is_string()
    }

    /// What the client of a stateless request can do.
    pub fn capabilities(&self) -> &Value {
        &self.meta[CAPABILITIES]
    }

    /// The token that a stateless client sends back with its answer, or an empty one.
    pub fn request_state(&self) -> String {
        text_at(&self.params, "requestState").unwrap_or_default()
    }

    /// A digest of the tool and its arguments.
    pub fn fingerprint(&self) -> String {
        digest(json!([self.tool, self.arguments]).to_string())
    }

    /// Takes out the answers to the proxy's question, which the server never asked.
    pub fn take_answers(&mut self) -> Value {
        let answers = member(&self.params, "inputResponses");
        self.params.remove("inputResponses");
        self.params.remove("requestState");
        self.message
            .insert("params".to_owned(), to_raw(&self.params));
        self.line = to_raw(&self.message).to_string();
        answers
    }

    /// The line that answers it with `result`.
    pub fn result(&self, result: Value) -> String {
        result_for(&self.id, result)
    }

    /// The line that tells the model why the call was not made.
    pub fn refusal(&self, why: &str) -> String {
        let message = format!("Skillguard: {why}");
        // A client that has asked for a task can read only a task or an error.
        if !member(&self.params, "task").is_null() {
            let code = INVALID_PARAMS;
            return response(&self.id, ResponseBody::Error { code, message });
        }
        let text = json!({"type": "text", "text": message});
        let mut result = json!({"content": [text], "isError": true});
        if self.is_stateless() {
            result["resultType"] = json!("complete");
        }
        self.result(result)
    }
}
