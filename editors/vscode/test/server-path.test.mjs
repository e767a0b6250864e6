import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";

import { serverPath } from "../out/server-path.mjs";

const root = mkdtempSync(join(tmpdir(), "skillc-"));
after(() => rmSync(root, { recursive: true }));
const [project, user, installed, bundled] = ["project", "user", "installed", "bundled"].map(
  (name) => {
    mkdirSync(join(root, name));
    writeFileSync(join(root, name, "skillc"), "", { mode: 0o755 });
    return join(root, name, "skillc");
  },
);
const around = {
  isTrusted: true,
  folders: [join(root, "project")],
  searchPath: "",
  bundledFolder: join(root, "bundled"),
};

test("the setting comes first, then PATH, then the bundled binary", () => {
  const searchPath = join(root, "installed");
  assert.equal(serverPath(around), bundled);
  assert.equal(serverPath({ ...around, searchPath }), installed);
  assert.equal(serverPath({ ...around, searchPath, userSetting: user }), user);
  assert.equal(serverPath({ ...around, userSetting: user, workspaceSetting: "skillc" }), project);
  assert.throws(() => serverPath({ ...around, userSetting: join(root, "gone") }), /cannot be run/);
});

test("an untrusted workspace cannot choose the binary", () => {
  const untrusted = { ...around, isTrusted: false };
  process.chdir(join(root, "project"));
  assert.equal(serverPath({ ...untrusted, workspaceSetting: installed }), bundled);
  assert.equal(serverPath({ ...untrusted, workspaceSetting: project, userSetting: user }), user);
  assert.equal(serverPath({ ...untrusted, userSetting: "skillc" }), bundled);
  assert.equal(
    serverPath({ ...untrusted, searchPath: [".", "", join(root, "project")].join(delimiter) }),
    bundled,
  );
});
