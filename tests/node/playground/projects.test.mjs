// Keeping work: projects, their files, and reloads.
import assert from "node:assert/strict";

import { address, visit, Visitor } from "./visitor.mjs";

visit("a reload keeps the files, the open file and the request", async (visitor) => {
  await visitor.start('skill "kept"');
  await visitor.addFile("lib/shared.skillguard", "let kept = 1");
  await visitor.write("#request", '{"half": ');
  await visitor.page.reload();
  await visitor.sees("#source", "let kept = 1");
  await visitor.sees("#request", '{"half":');
  await visitor.choose("#file", "policy.skillguard");
  await visitor.sees("#source", 'skill "kept"');
});

visit("a new project is blank, and replaces none of its name", async (visitor) => {
  await visitor.start('skill "first"');
  await visitor.clickAndAnswer("New", "mine");
  assert.equal(await visitor.page.inputValue("#project"), "mine 2");
  assert.equal((await visitor.text("#source")).trim(), 'skill "my-skill"');
  assert.deepEqual(await visitor.options("#file"), ["policy.skillguard"]);
  await visitor.choose("#project", "mine");
  await visitor.sees("#source", 'skill "first"');
});

visit("an edited example is kept until it is restored", async (visitor) => {
  await visitor.write("#source", 'skill "edited"');
  await visitor.choose("#project", "mail");
  await visitor.choose("#project", "front-door");
  await visitor.sees("#source", 'skill "edited"');
  await visitor.clickAndAnswer("Restore example", true);
  await visitor.sees("#source", 'skill "front-door"');
});

visit("a project is deleted only after a yes", async (visitor) => {
  await visitor.start('skill "s"');
  await visitor.clickAndAnswer("Delete", false);
  assert.ok((await visitor.options("#project")).includes("mine"));
  await visitor.clickAndAnswer("Delete", true);
  await visitor.page.reload();
  await visitor.sees("#source", 'skill "front-door"');
  assert.ok(!(await visitor.options("#project")).includes("mine"));
});

visit("an added file is compiled, and a removed one is missed", async (visitor) => {
  await visitor.start('skill "s" import "shared.skillguard" action "a" { effect stdout }');
  await visitor.sees("#findings", "no such file");
  await visitor.addFile("shared.skillguard", "// Shared.");
  await visitor.sees("#findings", "No findings");
  await visitor.clickAndAnswer("Remove file", true);
  await visitor.sees("#findings", "no such file");
  assert.deepEqual(await visitor.options("#file"), ["policy.skillguard"]);
  assert.ok(await visitor.page.isDisabled("#remove-file"));
});

for (const [name, message] of [
  ["policy.skillguard", "already a file"],
  ["../up.json", "cannot be a file"],
]) {
  visit(`a new file cannot be named ${name}`, async (visitor) => {
    await visitor.clickAndAnswer("Add file", name);
    await visitor.sees("#notice", message);
    await visitor.sees("#source", 'skill "front-door"');
  });
}

visit("a second tab follows the first, and so does not save old text over it", async (visitor) => {
  const second = new Visitor(await visitor.page.context().newPage());
  await second.page.goto(address);
  await second.sees("#findings", "No findings");
  await visitor.write("#source", 'skill "newer"');
  await second.sees("#source", 'skill "newer"');
});

visit("a full storage is reported, and the work stays in the page", async (visitor) => {
  await visitor.page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await visitor.start('skill "unsaved"');
  await visitor.sees("#notice", "your work is not kept");
  await visitor.choose("#project", "mail");
  await visitor.choose("#project", "mine");
  await visitor.sees("#source", 'skill "unsaved"');
});

visit("a damaged project is reported, and the page still starts", async (visitor) => {
  await visitor.start('skill "s"');
  await visitor.page.evaluate(() => localStorage.setItem("skillguard/project/mine", '{"files": 5}'));
  await visitor.page.reload();
  await visitor.sees("#notice", '"mine" is damaged');
  await visitor.sees("#source", 'skill "front-door"');
});
