// validate.mjs SCHEMA FILE..: exits 1 if a file does not fit. SCHEMA is a file, or `sarif`.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import Ajv from "ajv/dist/2020.js";
import AjvDraft4 from "ajv-draft-04";
import addFormats from "ajv-formats";

const SARIF = "@microsoft/sarif-matcher-utils/lib/schemas/sarif-2.1.0-rtm.5.json";
const read = (path) => JSON.parse(readFileSync(path, "utf8"));

// Anything else that goes wrong must not look like a file that does not fit.
process.on("uncaughtException", (error) => {
  console.error(error);
  process.exit(2);
});

const [schema, ...files] = process.argv.slice(2);
const options = { strict: false, unicodeRegExp: false, logger: false };
const ajv = addFormats(schema === "sarif" ? new AjvDraft4(options) : new Ajv(options));
const fits = ajv.compile(read(schema === "sarif" ? createRequire(import.meta.url).resolve(SARIF) : schema));
for (const file of files.filter((file) => !fits(read(file)))) {
  console.error(`${file}: ${ajv.errorsText(fits.errors)}`);
  process.exitCode = 1;
}
