// Sets up the text editors, with highlighting for each kind of file.
import { json } from "@codemirror/lang-json";
import { rust } from "@codemirror/lang-rust";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter } from "@codemirror/lint";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import type { Place } from "skillguard";

import grammar from "../../vscode/syntaxes/skillguard.json";

const keywordRules = grammar.patterns.filter((rule) => rule.name?.startsWith("keyword"));
const KEYWORD = new RegExp(`^(?:${keywordRules.map((rule) => rule.match).join("|")})`);

const skillguard = StreamLanguage.define({
  languageData: { commentTokens: { line: "//" } },
  token(stream): string | null {
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
    if (stream.match(/^-?\d[\w.]*/)) return "number";
    if (stream.match(/^\w*(?:\.\w+)+/)) return null;
    if (stream.match(KEYWORD)) return "keyword";
    if (!stream.match(/^\w+/)) stream.next();
    return null;
  },
});

/** The editor in the page's colours, which style.css gives for both themes. */
const colors = EditorView.theme({
  ".cm-gutters, .cm-panels, .cm-tooltip, .cm-foldPlaceholder": {
    backgroundColor: "var(--panel)",
    borderColor: "var(--line)",
    color: "var(--text)",
  },
  ".cm-lineNumbers": { color: "var(--quiet)" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-activeLine, .cm-activeLineGutter": { backgroundColor: "var(--active-line)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground":
    { background: "var(--selection)" },
  ".cm-button, .cm-textfield": { background: "var(--page)" },
});

/** Without `onChange`, the text is read-only. */
export function stateFor(
  name: string,
  doc: string,
  onChange?: (text: string) => void,
  extra: Extension = [],
): EditorState {
  const language: Extension = name.endsWith(".json")
    ? json()
    : name.endsWith(".rs")
      ? rust()
      : [skillguard, lintGutter()];
  return EditorState.create({
    doc,
    extensions: [
      basicSetup,
      language,
      extra,
      colors,
      syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": name }),
      EditorState.readOnly.of(onChange === undefined),
      EditorView.updateListener.of(
        (update) => update.docChanged && onChange?.(update.state.doc.toString()),
      ),
    ],
  });
}

export function replaceText(view: EditorView, insert: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
}

/** The compiler counts code points, and the editor UTF-16 units. */
export function rangeOf(doc: Text, place: Place): { from: number; to: number } {
  const offset = (line: number, column: number): number => {
    if (line > doc.lines) return doc.length;
    const { from, text } = doc.line(line);
    return from + [...text].slice(0, column - 1).join("").length;
  };
  return { from: offset(place.line, place.column), to: offset(place.end_line, place.end_column) };
}
