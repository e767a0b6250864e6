// Shared links, good and bad.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";

import { address, visit, Visitor } from "./visitor.mjs";

const linkOf = (text) => `${address}#share=${gzipSync(text).toString("base64url")}`;
const linkTo = (files, request = "") => linkOf(JSON.stringify({ files, request }));
const policy = (text) => ({ "policy.skillguard": text });

visit("a link brings the files and the request to another browser", async (visitor) => {
  await visitor.start('skill "für dich 🔑"');
  await visitor.addFile("state.json", '{"a": 1}');
  await visitor.write("#request", '{"n": 9007199254740993}');
  await visitor.click("Share");
  const link = await visitor.page.getByLabel("Link").inputValue();

  const other = new Visitor(await visitor.page.context().browser().newPage());
  await other.page.goto(link);
  await other.sees("#source", 'skill "für dich 🔑"');
  await other.sees("#request", "9007199254740993");
  assert.deepEqual(await other.options("#file"), ["policy.skillguard", "state.json"]);
});

visit("a link replaces no project, and a reload does not add it again", async (visitor) => {
  await visitor.page.goto(linkTo(policy('skill "first"')));
  await visitor.sees("#source", 'skill "first"');
  await visitor.write("#source", 'skill "my work"');
  await visitor.page.goto(linkTo(policy('skill "second"')));
  await visitor.sees("#source", 'skill "second"');
  await visitor.page.reload();
  await visitor.sees("#findings", /No findings|policy\.skillguard/);
  const names = await visitor.options("#project");
  assert.deepEqual(names.filter((name) => name.startsWith("shared")), ["shared", "shared 2"]);
  await visitor.choose("#project", "shared");
  await visitor.sees("#source", 'skill "my work"');
});

visit("markup in a link stays text", async (visitor) => {
  const markup = "<img src=x onerror=alert(1)>";
  const source = `skill "s" action "${markup}" { effect stdout } test "${markup}" { send "${markup}" expect allow }`;
  await visitor.page.goto(linkTo(policy(source)));
  await visitor.sees("#request", markup);
  await visitor.click("Send");
  await visitor.sees("#history", markup);
  await visitor.click("Tests");
  await visitor.sees("#tests", markup);
  assert.equal(await visitor.count("img[src=x]"), 0);
});

const good = linkTo(policy('skill "s"'));
const manyFiles = Object.fromEntries(Array.from({ length: 100 }, (_, number) => [`${number}.json`, ""]));
const refused = [
  ["is too long", linkTo(policy(randomBytes(90_000).toString("base64"))), "too large"],
  ["unpacks to 50 MB", linkTo(policy(" ".repeat(50_000_000))), "too large"],
  ["has 101 files", linkTo({ ...policy(""), ...manyFiles }), "too large"],
  ["is cut short", good.slice(0, -6), "damaged"],
  ["has a wrong checksum", good.slice(0, -9) + (good.at(-9) === "A" ? "B" : "A") + good.slice(-8), "damaged"],
  ["is not Base64", `${address}#share=%%%`, "damaged"],
  ["is not JSON", linkOf("{"), "damaged"],
  ["has no policy", linkTo({}), "damaged"],
  ["has a file that is not text", linkTo(policy(5)), "damaged"],
  ["names a file outside its folder", linkTo({ ...policy(""), "../up.json": "" }), "damaged"],
];
for (const [flaw, link, message] of refused) {
  visit(`a link that ${flaw} is refused`, async (visitor) => {
    const before = await visitor.options("#project");
    await visitor.page.goto(link);
    await visitor.sees("#notice", `This link is ${message}`);
    assert.deepEqual(await visitor.options("#project"), before);
  });
}

visit("no link is made that would be refused", async (visitor) => {
  await visitor.addFile("large.json", randomBytes(90_000).toString("base64"));
  await visitor.click("Share");
  await visitor.sees("#notice", "too large for a link");
});
