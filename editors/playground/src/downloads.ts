// The buttons that download the source and the build, each as a ZIP file.
import { strToU8, zipSync } from "fflate";
import { build, compile } from "skillguard";

import { current } from "./current";
import { onClick } from "./dom";

/** How long the browser has to start a download, before its bytes are freed. */
const DOWNLOAD_MS = 60_000;

function download(name: string, files: Record<string, Uint8Array>): void {
  const zip = zipSync(files) as Uint8Array<ArrayBuffer>;
  const href = URL.createObjectURL(new Blob([zip], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

onClick("download-source", () => {
  const files = Object.entries(current.project.files).map(([path, text]) => [path, strToU8(text)]);
  download(`${current.name}.zip`, Object.fromEntries(files));
});

onClick("download-build", async () => {
  const { name, project } = current;
  // The policy that the page tries out may have failed a proof, and must not be enforced.
  const { policy } = await compile(project.files);
  if (policy === null) throw new Error("Nothing is built while the policy has an error.");
  download(`${name}-build.zip`, await build(policy));
});
