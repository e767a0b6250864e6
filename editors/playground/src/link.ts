// Packs a project into the fragment of a link, and unpacks it. A fragment is never sent to a
// server. It holds JSON, compressed by gzip, whose checksum shows any damage.
import { areFiles, isObject, type Texts } from "./project";

export const LINK_PREFIX = "#share=";
const MAX_LINK_CHARACTERS = 100_000;
const MAX_UNPACKED_BYTES = 1 << 20;
const MAX_FILES = 100;
/** How much is unpacked between two looks at the size. gzip makes at most about 1 MB of this. */
const SLICE_BYTES = 1024;

/** What a link holds. */
export interface Shared {
  files: Texts;
  request: string;
}

class TooLarge extends Error {
  constructor() {
    super("This link is too large, so it was not opened.");
  }
}

function toBase64Url(bytes: Uint8Array): string {
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function fromBase64Url(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}

/** Rejects a project whose link `unpack` would refuse. */
export async function pack({ files, request }: Shared): Promise<string> {
  const json = new Blob([JSON.stringify({ files, request })]);
  const packed = new Response(json.stream().pipeThrough(new CompressionStream("gzip")));
  const fragment = LINK_PREFIX + toBase64Url(new Uint8Array(await packed.arrayBuffer()));
  const fits =
    fragment.length <= MAX_LINK_CHARACTERS &&
    json.size <= MAX_UNPACKED_BYTES &&
    Object.keys(files).length <= MAX_FILES;
  if (!fits) throw new Error("This project is too large for a link. Download the source instead.");
  return fragment;
}

/** Stops as soon as there is too much, since a short link can unpack to something huge. */
async function gunzip(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const slices = new ReadableStream<BufferSource>({
    start(controller): void {
      for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
        controller.enqueue(bytes.slice(at, at + SLICE_BYTES));
      }
      controller.close();
    },
  });
  const reader = slices.pipeThrough(new DecompressionStream("gzip")).getReader();
  const chunks = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MAX_UNPACKED_BYTES) throw new TooLarge();
    chunks.push(next.value);
  }
  return new Blob(chunks).text();
}

/** Rejects with a message for the user. */
export async function unpack(fragment: string): Promise<Shared> {
  try {
    if (fragment.length > MAX_LINK_CHARACTERS) throw new TooLarge();
    const bytes = fromBase64Url(fragment.slice(LINK_PREFIX.length));
    const shared: unknown = JSON.parse(await gunzip(bytes));
    if (!isObject(shared) || !areFiles(shared.files) || typeof shared.request !== "string") {
      throw new TypeError("the link holds no project");
    }
    if (Object.keys(shared.files).length > MAX_FILES) throw new TooLarge();
    return { files: shared.files, request: shared.request };
  } catch (cause) {
    if (cause instanceof TooLarge) throw cause;
    throw new Error("This link is damaged, so it was not opened. Was all of it copied?", { cause });
  }
}
