import assert from "node:assert/strict";
import test from "node:test";

import { graphPage } from "../out/graph-page.mjs";

test("an author's names stay text", () => {
  const markup = '<img src="x">';
  const edges = [{ from: 0, to: 1, label: markup }];
  const page = graphPage({ skill: markup, phases: ["idle", markup], edges }, true);
  assert.doesNotMatch(page, /<img/);
  assert.equal(page.match(/&#60;img/g).length, 4);
});

test("a policy that does not compile keeps its last graph, and says so", () => {
  const page = graphPage({ skill: "door", phases: ["idle"], edges: [] }, false);
  assert.match(page, /does not compile[^]*idle/);
});
