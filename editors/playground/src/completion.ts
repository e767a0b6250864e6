// Shows the language server's completions in the editor.
import {
  type Completion as Option,
  type CompletionContext,
  type CompletionResult,
  insertCompletionText,
  snippet,
} from "@codemirror/autocomplete";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { complete, type Completion, type Position } from "skillguard";

import { current } from "./current";

/** The protocol's `insertTextFormat` for a snippet. */
const SNIPPET = 2;
/** The end of a word, or one of the characters at which the language server offers completions. */
const TRIGGER = /[\w."[/-]$/;

function offsetOf(doc: Text, { line, character }: Position): number {
  return doc.line(line + 1).from + character;
}

/** Where the word starts that labels are matched against. A key in brackets also replaces its dot. */
function wordStart(doc: Text, { label, filterText = label, textEdit }: Completion): number {
  return offsetOf(doc, textEdit.range.start) + filterText.length - label.length;
}

/** The compiler's Markdown without its fences, stars and backslashes. */
function plainText(markdown: string): string {
  return markdown
    .replace(/^`{3,}\w*\n?/gm, "")
    .replace(/^\*\*(.+?)\*\*/gm, "$1")
    .replace(/\\([\\`*_[\]<>#|~&!])/g, "$1");
}

/** `cursor` is where the cursor was in `doc` when the item was offered. */
function optionOf(item: Completion, doc: Text, cursor: number): Option {
  const { range, newText } = item.textEdit;
  const from = offsetOf(doc, range.start);
  const lengthAfterCursor = offsetOf(doc, range.end) - cursor;
  return {
    label: item.label,
    detail: item.detail,
    sortText: item.sortText,
    info: item.documentation && plainText(item.documentation.value),
    apply(view, option, _from, typedTo): void {
      const to = typedTo + lengthAfterCursor;
      if (item.insertTextFormat === SNIPPET) {
        // CodeMirror wants `${0}` where the protocol has `$0`.
        snippet(newText.replace(/\$(\d)/g, "${$1}"))(view, option, from, to);
      } else {
        view.dispatch(insertCompletionText(view.state, newText, from, to));
      }
    },
  };
}

async function offer(file: string, context: CompletionContext): Promise<CompletionResult | null> {
  if (!context.explicit && !context.matchBefore(TRIGGER)) return null;
  const { doc } = context.state;
  const line = doc.lineAt(context.pos);
  const cursor = { file, line: line.number - 1, character: context.pos - line.from };
  const items = await complete({ ...current.project.files, [file]: doc.toString() }, cursor);
  if (items.length === 0) return null;
  const options = items.map((item) => optionOf(item, doc, context.pos));
  return { from: wordStart(doc, items[0]), options, validFor: /^\w+$/ };
}

/** Completion for the open project's file of this name. */
export function completionIn(file: string): Extension {
  const data = [{ autocomplete: (context: CompletionContext) => offer(file, context) }];
  return EditorState.languageData.of(() => data);
}
