// How each model API spells one tool call, or with no call, a last word.
const LAST_WORD = "Finished.";

function stream(response, events) {
  response.setHeader("content-type", "text/event-stream");
  const lines = events.map(([name, data]) => `${name ? `event: ${name}\n` : ""}data: ${data}\n\n`);
  response.end(lines.join(""));
}

const named = (type, fields) => [type, JSON.stringify({ type, ...fields })];
const unnamed = (value) => [undefined, JSON.stringify(value)];

function whole(response, value) {
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify(value));
}

function anthropicMessages(response, call) {
  const usage = { input_tokens: 10, output_tokens: 10 };
  let block = { type: "text", text: "" };
  let delta = { type: "text_delta", text: LAST_WORD };
  if (call) {
    block = { type: "tool_use", id: call.id, name: call.name, input: {} };
    delta = { type: "input_json_delta", partial_json: JSON.stringify(call.input) };
  }
  stream(response, [
    named("message_start", { message: { id: `message-${call?.id}-0`, role: "assistant", model: "puppet", content: [], usage } }),
    named("content_block_start", { index: 0, content_block: block }),
    named("content_block_delta", { index: 0, delta }),
    named("content_block_stop", { index: 0 }),
    named("message_delta", { usage, delta: { stop_reason: call ? "tool_use" : "end_turn" } }),
    named("message_stop"),
  ]);
}

/** Codex is the one agent that speaks this, and its one tool takes text. */
function openAiResponses(response, call) {
  const item = call
    ? { type: "custom_tool_call", call_id: call.id, namespace: call.namespace, name: call.name, input: call.input }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: LAST_WORD }] };
  stream(response, [named("response.output_item.done", { item }), named("response.completed", { response: { id: "response" } })]);
}

function openAiChat(response, call, request) {
  const message = { role: "assistant", content: call ? null : LAST_WORD };
  if (call) {
    const called = { name: call.name, arguments: JSON.stringify(call.input) };
    message.tool_calls = [{ index: 0, type: "function", id: call.id, function: called }];
  }
  const withChoice = (choice) => ({
    id: "completion",
    model: "puppet",
    choices: [{ index: 0, finish_reason: call ? "tool_calls" : "stop", ...choice }],
  });
  if (request.stream) stream(response, [unnamed(withChoice({ delta: message })), [undefined, "[DONE]"]]);
  else whole(response, withChoice({ message }));
}

function geminiCandidates(call) {
  const part = call ? { functionCall: { id: call.id, name: call.name, args: call.input } } : { text: LAST_WORD };
  return { candidates: [{ finishReason: "STOP", content: { role: "model", parts: [part] } }] };
}

const BY_END_OF_PATH = {
  "/messages": anthropicMessages,
  "/responses": openAiResponses,
  "/chat/completions": openAiChat,
  ":streamGenerateContent": (response, call) => stream(response, [unnamed(geminiCandidates(call))]),
  ":generateContent": (response, call) => whole(response, geminiCandidates(call)),
};

export function dialectAt(url) {
  const [path] = url.split("?");
  const end = Object.keys(BY_END_OF_PATH).find((end) => path.endsWith(end));
  return end && { answer: BY_END_OF_PATH[end] };
}
