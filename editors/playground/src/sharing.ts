// The Share button, and the opening of a shared link.
import { current } from "./current";
import { messageOf, notify, onClick } from "./dom";
import { LINK_PREFIX, pack, unpack } from "./link";
import { newProject } from "./project";
import { addProject } from "./projects";

/** If the page's address is a shared link, opens it as a new project. */
export async function openSharedLink(): Promise<void> {
  const fragment = location.hash;
  if (!fragment.startsWith(LINK_PREFIX)) return;
  // A reload would otherwise add the project again.
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const { files, request } = await unpack(fragment);
    // This comes first, so that a warning about the browser's storage replaces it.
    notify("The link is open as a new project. Your other projects are as you left them.");
    addProject("shared", newProject(files, request));
  } catch (error) {
    notify(messageOf(error));
  }
}

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

onClick("share", async () => {
  const link = new URL(await pack(current.project), location.href).href;
  const field = Object.assign(document.createElement("input"), {
    value: link,
    readOnly: true,
    ariaLabel: "Link",
  });
  const lead = (await copy(link)) ? "The link is copied." : "Copy this link.";
  notify(`${lead} It holds the files and the request as they are now.`, field);
  field.select();
});

addEventListener("hashchange", openSharedLink);
