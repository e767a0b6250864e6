// Reads a request as it was typed. It stays text, since parsing would round its large integers.
import { jsonLanguage } from "@codemirror/lang-json";

import { isObject } from "./project";

/** Where the JSON first goes wrong, in words. Browsers differ in what their own errors say. */
function syntaxFault(text: string): string {
  const node = jsonLanguage.parser.parse(text).cursor();
  while (!node.type.isError && node.next());
  const lines = text.slice(0, node.from).split("\n");
  const place = `line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
  return `The request is not valid JSON${node.type.isError ? `: look near ${place}` : ""}.`;
}

/** Why the text is no request, if it is none. The policy itself reports all other faults. */
export function faultIn(text: string): string | undefined {
  if (text.trim() === "") return "There is no request yet. Load a sample, or write one.";
  let request: unknown;
  try {
    request = JSON.parse(text);
  } catch {
    return syntaxFault(text);
  }
  if (!isObject(request)) return 'A request is a JSON object with "envelope", "state" and "now".';
  if (!isObject(request.envelope)) {
    return 'The request needs "envelope": an object that holds the sender\'s message.';
  }
  if (typeof request.now !== "number") {
    return 'The request needs "now": the time in seconds since 1970, such as 1800000000.';
  }
  return undefined;
}

/** The request must have no fault. */
export function hasOwnMemory(request: string): boolean {
  return "memory" in JSON.parse(request);
}

/** The request with this memory, unless it has its own. It must have no fault. */
export function withMemory(request: string, memory: unknown): string {
  if (memory === undefined || hasOwnMemory(request)) return request;
  const unclosed = request.slice(0, request.lastIndexOf("}")).trimEnd();
  return `${unclosed},\n  "memory": ${JSON.stringify(memory)}\n}`;
}
