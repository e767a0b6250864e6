// Draws a phase graph as a page with no script: phases in a column, and arcs between them.

/** The answer to `skillguard/graph`. An edge joins two positions in `phases`. */
export interface Graph {
  skill: string;
  phases: string[];
  edges: { from: number; to: number; label: string }[];
}

const LINE_HEIGHT = 18;
const BOX_HEIGHT = 30;
const BOX_WIDTH = 180;
/** How far an arc swings out for each phase that it spans. */
const ARC_WIDTH = 36;
const CHARACTER_WIDTH = 8;

const STYLE = `
  text { fill: var(--vscode-foreground); font: 13px var(--vscode-editor-font-family) }
  rect, path { fill: none; stroke: var(--vscode-textLink-foreground); stroke-width: 1.5 }
  marker path { fill: var(--vscode-textLink-foreground) }`;

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Beside each phase stands what may happen in it, and where that leads. */
function captions({ phases, edges }: Graph, phase: number): string[] {
  return edges
    .filter(({ from }) => from === phase)
    .map(({ to, label }) => (to === phase ? label : `${label} → ${phases[to]}`));
}

function drawing(graph: Graph): string {
  const spans = graph.edges.map(({ from, to }) => Math.abs(to - from));
  const left = 10 + ARC_WIDTH * spans.reduce((widest, span) => Math.max(widest, span), 0);
  const shapes: string[] = [];
  const middles: number[] = [];
  let top = 10;
  let longest = 0;
  graph.phases.forEach((phase, position) => {
    const middle = top + BOX_HEIGHT / 2;
    middles.push(middle);
    const name = position === 0 ? `▸ ${phase}` : phase;
    shapes.push(
      `<rect x="${left}" y="${top}" width="${BOX_WIDTH}" height="${BOX_HEIGHT}" rx="8"/>`,
      `<text x="${left + 10}" y="${middle + 4}">${escaped(name)}</text>`,
    );
    const lines = captions(graph, position);
    lines.forEach((line, row) => {
      const y = middle + 4 + row * LINE_HEIGHT;
      shapes.push(`<text x="${left + BOX_WIDTH + 12}" y="${y}">${escaped(line)}</text>`);
      longest = Math.max(longest, line.length);
    });
    top += BOX_HEIGHT + LINE_HEIGHT * Math.max(1, lines.length);
  });
  for (const { from, to } of graph.edges.filter(({ from, to }) => from !== to)) {
    // An arc leaves below the middle of a box and arrives above it, so that two directions differ.
    const [start, end] = [(middles[from] ?? 0) + 7, (middles[to] ?? 0) - 7];
    const swing = left - ARC_WIDTH * Math.abs(to - from);
    shapes.push(
      `<path marker-end="url(#tip)" d="M${left} ${start} C${swing} ${start} ${swing} ${end} ${left} ${end}"/>`,
    );
  }
  const width = left + BOX_WIDTH + 24 + longest * CHARACTER_WIDTH;
  return `<svg width="${width}" height="${top}">
    <marker id="tip" markerWidth="7" markerHeight="6" refX="6" refY="3" orient="auto"><path d="M1 1 L6 3 L1 5 z"/></marker>
    ${shapes.join("\n")}</svg>`;
}

/** `graph` is the last one that compiled, if any did. */
export function graphPage(graph: Graph | null, isCurrent: boolean): string {
  const notice = isCurrent ? "" : "<p>The policy does not compile as it stands.</p>";
  return `<!doctype html>
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
    <style>${STYLE}</style>
    ${notice}${graph ? `<h2>${escaped(graph.skill)}</h2>${drawing(graph)}` : ""}`;
}
