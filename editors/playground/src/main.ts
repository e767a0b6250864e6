// The playground. Each part of the page sets itself up when it is imported, and then follows the
// open project (current.ts) and its compilations (compilation.ts).
import "./downloads";
import "./findings";
import "./history";
import "./outputs";
import "./panes";
import "./request";
import "./samples";
import "./source";
import "./tests";
import "./theme";

import { openLastProject } from "./projects";
import { openSharedLink } from "./sharing";

openLastProject();
await openSharedLink();
