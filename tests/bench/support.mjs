// What the benchmarks that drive the release build of `skillc` share.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

export function releaseBuild() {
  execFileSync("cargo", ["build", "--release", "--quiet"], { cwd: repository, stdio: "inherit" });
  return join(repository, "target/release/skillc");
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "skillc-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function percentile(samples, percent) {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * percent) / 100) - 1];
}

export function milliseconds(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/** Door actions that differ, so that each needs a proof of its own. */
export function doors(count) {
  const action = (door) => `action "unlock(${door})" {
  effect physical
  use root_lease
  require state.presence_source in ["phone", "cam", "button${door}"]
  require state.presence_observed_at fresher_than ${10 + (door % 200)}s
  require state.deny_mode not in ["vacation", "lockdown"]
}
`;
  return `skill "doors"
guard root_lease {
  require state.lease.issuer == "root_agent"
  require state.lease.grantee == envelope.sender_id
  require state.lease.scope includes action
  require state.lease.base_commit == state.current_commit
}
${Array.from({ length: count }, (_, door) => action(door)).join("")}`;
}
