// A stand-in for a model, which a test steers one tool call at a time.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { dialectAt } from "./dialects.mjs";

/** The last part of a request that bears this id. After a call, that is its result. */
function lastPartWith(id, value) {
  if (typeof value !== "object" || value === null) return undefined;
  const members = Object.values(value);
  if (members.some((member) => typeof member === "string" && member.endsWith(id))) return value;
  return members.map((member) => lastPartWith(id, member)).findLast(Boolean);
}

export class Model {
  #server = createServer((request, response) => this.#receive(request, response));
  #events = new EventEmitter();
  /** The agent's request that has no answer yet. */
  #open;
  #calls = 0;
  #isDone = false;

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  async #receive(request, response) {
    const json = await text(request);
    const dialect = request.method === "POST" && dialectAt(request.url);
    if (!dialect) return response.writeHead(404).end();
    const body = JSON.parse(json);
    const answer = (call) => dialect.answer(response, call, body);
    // A request that offers no tools is for a title or a summary.
    const offersTools = body.tools?.length > 0 || json.includes("additional_tools");
    if (this.#isDone || !offersTools) return answer(undefined);
    this.#open = { body, answer };
    this.#events.emit("request");
  }

  async #nextRequest() {
    if (!this.#open) await once(this.#events, "request");
    return this.#open;
  }

  /** Has the agent make one tool call, and gives what it then tells the model, as JSON. */
  async calls({ name, input, namespace }) {
    const { answer } = await this.#nextRequest();
    this.#open = undefined;
    this.#calls += 1;
    const id = `step${this.#calls}end`;
    answer({ id, name, input, namespace });
    const { body } = await this.#nextRequest();
    return JSON.stringify(lastPartWith(id, body));
  }

  /** Ends the conversation. */
  finish() {
    this.#isDone = true;
    this.#open?.answer(undefined);
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
