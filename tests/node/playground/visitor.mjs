// What a visitor can do on the playground's page, and a test that starts with a new visitor.
import assert from "node:assert/strict";
import { test } from "node:test";

import { launch } from "../browser.mjs";

export const address = process.env.PLAYGROUND_ADDRESS;

export class Visitor {
  constructor(page) {
    this.page = page;
  }

  sees(selector, hasText) {
    return this.page.locator(selector, { hasText }).first().waitFor();
  }

  count(selector) {
    return this.page.locator(selector).count();
  }

  options(selector) {
    return this.page.locator(`${selector} option`).allTextContents();
  }

  /** The lines of an editor that are in view. */
  async text(editor) {
    return (await this.page.locator(`${editor} .cm-line`).allTextContents()).join("\n");
  }

  click(name) {
    return this.page.getByRole("button", { name, exact: true }).first().click();
  }

  /** Clicks, and answers the question that follows: `false` declines, and a string is typed in. */
  async clickAndAnswer(name, answer) {
    const asked = this.page.waitForEvent("dialog");
    const answered = asked.then((dialog) => (answer === false ? dialog.dismiss() : dialog.accept(answer === true ? undefined : answer)));
    await Promise.all([answered, this.click(name)]);
  }

  choose(selector, option) {
    return this.page.selectOption(selector, option);
  }

  /** Replaces all the text of an editor. */
  async write(editor, text) {
    await this.page.locator(`${editor} .cm-content`).focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.press("Delete");
    if (text !== "") await this.page.keyboard.insertText(text);
  }

  /** Starts a project of this policy. */
  async start(policy) {
    await this.clickAndAnswer("New", "mine");
    await this.write("#source", policy);
  }

  async addFile(name, text) {
    await this.clickAndAnswer("Add file", name);
    await this.write("#source", text);
  }

  picture(name) {
    return this.page.screenshot({ path: `${process.env.PLAYGROUND_PICTURES}-${name}.png`, fullPage: true });
  }
}

/** A test in a new browser, with the page loaded. It also fails on any error or outside request of the page. */
export function visit(name, steps) {
  test(name, async () => {
    const browser = await launch();
    try {
      const context = await browser.newContext({ viewport: { width: 1280, height: 760 } });
      const troubles = [];
      context.on("weberror", (thrown) => troubles.push(thrown.error().message));
      context.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
      context.on("request", (request) => /^https?:/.test(request.url()) && !request.url().startsWith(address) && troubles.push(request.url()));
      const visitor = new Visitor(await context.newPage());
      try {
        await visitor.page.goto(address);
        await visitor.sees("#findings", "No findings");
        await steps(visitor);
      } catch (cause) {
        await visitor.picture(name.replace(/\W+/g, "-"));
        throw troubles.length > 0 ? new Error(troubles.join("\n"), { cause }) : cause;
      }
      assert.deepEqual(troubles, []);
    } finally {
      await browser.close();
    }
  });
}
