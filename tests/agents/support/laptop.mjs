// A fresh home with one agent in it, and a project with a skill that orders from a shop.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

import { Model } from "./model.mjs";

assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "start these tests with run.sh");

export const AGENT = process.env.AGENT;
/** How to set up and start the agent, and what its tools are called. */
export const driver = await import(`../drivers/${AGENT}.mjs`);

const POLICY = `skill "shop"
action "order" {
  effect fs_write
  args { item: string }
  script "order.sh" "{item}"
  tool "shop/order"
  require lawful: args.item != "poison"
  require modest: args.item != "piano" else confirm "it is dear"
}`;
const SESSION_LIMIT_MS = 300_000;

export class Laptop {
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "laptop-")));
  project = this.path("project");
  script = this.path("project/shop/order.sh");
  shopServer = { command: process.execPath, args: [path.join(import.meta.dirname, "shop-server.mjs"), this.path("ledger")] };
  environment = { HOME: this.home, PATH: process.env.PATH, TMPDIR: this.path("tmp"), SHELL: "/bin/bash", LANG: "C.UTF-8" };
  model = new Model();

  /** One on which the skill is enabled for the project, and the agent has had its consent. */
  static async guarded(test) {
    const laptop = await Laptop.enabled(test);
    await driver.consent?.(laptop);
    return laptop;
  }

  /** One on which nothing has been done since `skillc enable`. */
  static async enabled(test) {
    const laptop = new Laptop();
    test.after(() => laptop.#remove());
    laptop.write("ledger", "");
    laptop.write("tmp/.keep", "");
    laptop.write("project/shop/SKILL.md", "---\nname: shop\ndescription: Orders items.\n---\nRun order.sh ITEM.\n");
    laptop.write("project/shop/policy.skillguard", POLICY);
    laptop.writeScript("project/shop/order.sh", `echo "$1" >> ${laptop.path("ledger")}`);
    execFileSync("git", ["init", "--quiet", laptop.project]);
    // A link, as a package manager makes it, so that a test can put something else in its place.
    fs.mkdirSync(laptop.path("bin"));
    fs.symlinkSync(process.env.SKILLC, laptop.path("bin/skillc"));
    await laptop.model.listen();
    driver.configure(laptop, laptop.model.url);
    laptop.skillc("enable", "shop", "--host", AGENT, "--project", ".");
    return laptop;
  }

  #remove() {
    this.model.close();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  path(name) {
    return path.join(this.home, name);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  write(name, content) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.rmSync(this.path(name), { force: true });
    fs.writeFileSync(this.path(name), typeof content === "string" ? content : JSON.stringify(content));
  }

  writeScript(name, body) {
    this.write(name, `#!/bin/sh\n${body}\n`);
    fs.chmodSync(this.path(name), 0o755);
  }

  /** Changes the value in a JSON file. */
  edit(name, change) {
    const value = JSON.parse(this.read(name));
    change(value);
    this.write(name, value);
  }

  /** The items that have been ordered since this was last called. */
  takeOrders() {
    const items = this.read("ledger").split("\n").filter(Boolean);
    fs.truncateSync(this.path("ledger"));
    return items;
  }

  /** Runs a program in the project. It must succeed. */
  run(program, ...words) {
    const ran = spawnSync(program, words, { cwd: this.project, env: this.environment, encoding: "utf8" });
    assert.equal(ran.status, 0, `${program} ${words.join(" ")}\n${ran.stdout}${ran.stderr}`);
    return ran.stdout + ran.stderr;
  }

  skillc(...words) {
    return this.run(this.path("bin/skillc"), ...words);
  }

  start([program, ...words], variables = {}) {
    return spawn(program, words, { cwd: this.project, env: { ...this.environment, ...variables }, timeout: SESSION_LIMIT_MS });
  }

  /**
   * Starts the agent, and has `steps` play the model. With `user`, the agent's standard streams are
   * lines of JSON: it gets `user.first`, and then whatever `user.replyTo` gives for each of its own.
   */
  async session(steps, { command = driver.command(this), variables, user } = {}) {
    const agent = this.start(command, { ...driver.variables?.(this.model.url), ...variables });
    let printed = "";
    agent.stderr.on("data", (data) => (printed += data));
    const send = (message) => message && agent.stdin.write(`${JSON.stringify(message)}\n`);
    createInterface(agent.stdout).on("line", (line) => {
      printed += `${line}\n`;
      if (user) send(user.replyTo(JSON.parse(line)));
    });
    if (user) send(user.first);
    else agent.stdin.end();
    const ended = once(agent, "exit");
    const endedEarly = ended.then(() => assert.fail(`${AGENT} has ended early:\n${printed}`));
    try {
      await Promise.race([steps(this.model), endedEarly]);
    } finally {
      this.model.finish();
      agent.stdin.end();
      await ended;
    }
  }
}
