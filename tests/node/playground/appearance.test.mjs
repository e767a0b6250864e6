// The themes, and a narrow screen.
import assert from "node:assert/strict";

import { visit } from "./visitor.mjs";

/** Whether the page and the editor's gutter are dark, and then the editor's text and its keywords. */
function darkness(visitor) {
  return visitor.page.evaluate(() => {
    const isDark = (selector, property) => {
      const [red, green, blue] = getComputedStyle(document.querySelector(selector))[property].match(/\d+/g).map(Number);
      return red + green + blue < 384;
    };
    const backgrounds = ["html", ".cm-gutters"].map((selector) => isDark(selector, "backgroundColor"));
    return [...backgrounds, ...[".cm-content", ".tok-keyword"].map((selector) => isDark(selector, "color"))];
  });
}
const DARK = [true, true, false, false];
const LIGHT = [false, false, true, true];

visit("the theme follows the system", async (visitor) => {
  assert.deepEqual(await darkness(visitor), LIGHT);
  await visitor.page.emulateMedia({ colorScheme: "dark" });
  assert.deepEqual(await darkness(visitor), DARK);
});

visit("a chosen theme wins over the system's, and is kept", async (visitor) => {
  await visitor.choose("#theme", "dark");
  await visitor.page.reload();
  await visitor.sees("#findings", "No findings");
  assert.deepEqual(await darkness(visitor), DARK);
  await visitor.picture("dark");
});

visit("the page fits a narrow screen", async (visitor) => {
  await visitor.page.setViewportSize({ width: 390, height: 760 });
  await visitor.picture("narrow");
  assert.ok(await visitor.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});
