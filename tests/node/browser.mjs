// Headless Chromium, for the tests that look at a page.
import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Resolves with the first loopback address that a server prints. */
export function addressOf(server) {
  return new Promise((resolve, reject) => {
    let printed = "";
    server.stdout.on("data", (data) => {
      const address = (printed += data).match(/http:\/\/127\.0\.0\.1:\d+\//);
      if (address) resolve(address[0]);
    });
    server.on("error", reject).on("exit", () => reject(new Error(`the server stopped:\n${printed}`)));
  });
}
