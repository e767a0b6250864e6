import init, * as compiler from "./compiler.js";

let ready: Promise<unknown> | undefined;

export async function read(url: URL): Promise<Uint8Array<ArrayBuffer>> {
  if (url.protocol === "file:") {
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ "node:fs/promises");
    return readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url.href}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Loads the compiler when it is first needed: deciding alone never does. */
export async function withCompiler<T>(work: (loaded: typeof compiler) => T): Promise<T> {
  ready ??= read(new URL("compiler_bg.wasm", import.meta.url)).then((bytes) => init({ module_or_path: bytes }));
  await ready.catch((error: unknown) => {
    ready = undefined;
    throw error;
  });
  try {
    return work(compiler);
  } catch (error) {
    // An instance that trapped or ran out of stack may have been left in any state.
    if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) compiler.__wbg_reset_state();
    throw error;
  }
}
