/** What a guard asks of the disk. Each path is absolute. `undefined` means that there is no disk to ask. */
export interface Disk {
  isWindows: boolean;
  linkTarget(path: string): string | undefined;
  isFolder(path: string): boolean;
  exists(path: string): boolean | undefined;
  /** A JSON list of pairs: a name, and whether that is a folder and no link. */
  entries(folder: string, limit: number): string | undefined;
}

/** Where a guard runs. */
export interface Machine {
  disk: Disk;
  /** Makes a path absolute. */
  resolve(path: string): string;
  home: string | null;
  temporary: string[];
  environment: Record<string, string | undefined>;
}

const BROWSER: Machine = {
  disk: { isWindows: false, linkTarget: () => undefined, isFolder: () => true, exists: () => undefined, entries: () => undefined },
  resolve: (path) => (path.startsWith("/") ? path : `/${path}`),
  home: null,
  temporary: ["/tmp"],
  environment: {},
};

/** What `ask` gives, or `otherwise` for a path that is missing or cannot be read. */
function orElse<T>(otherwise: T, ask: () => T): T {
  try {
    return ask();
  } catch {
    return otherwise;
  }
}

export async function thisMachine(): Promise<Machine> {
  if (globalThis.process?.versions?.node === undefined) return BROWSER;
  const fs = await import(/* webpackIgnore: true */ /* @vite-ignore */ "node:fs");
  const os = await import(/* webpackIgnore: true */ /* @vite-ignore */ "node:os");
  const { resolve } = await import(/* webpackIgnore: true */ /* @vite-ignore */ "node:path");
  const listing = (folder: string) => orElse([], () => fs.readdirSync(folder, { withFileTypes: true }));
  const isWindows = process.platform === "win32";
  // Windows takes a name in any case, and in a short form. Each is as good as a link to the true name.
  const trueName = (path: string) => (isWindows ? orElse(path, () => fs.realpathSync.native(path)) : path);
  return {
    disk: {
      isWindows,
      linkTarget: (path) => (trueName(path) === path ? orElse(undefined, () => fs.readlinkSync(path)) : trueName(path)),
      isFolder: (path) => orElse(false, () => fs.statSync(path).isDirectory()),
      exists: (path) => fs.existsSync(path),
      entries: (folder, limit) =>
        JSON.stringify(
          listing(folder)
            .slice(0, limit)
            .map((entry) => [entry.name, entry.isDirectory()]),
        ),
    },
    resolve,
    home: os.homedir(),
    temporary: [...new Set([os.tmpdir(), "/tmp"])],
    environment: process.env,
  };
}
