// A module of its own, since Vite's development server refuses it while laz-perf is absent.

/** Where Vite has put laz-perf's WebAssembly. Otherwise it looks for itself: in its folder, or beside the page. */
export async function lazPerfAddress(): Promise<string | undefined> {
  if (globalThis.process?.versions?.node) return undefined;
  try {
    // @ts-expect-error: only Vite knows this suffix.
    return (await import(/* webpackIgnore: true */ "laz-perf/lib/web/laz-perf.wasm?url")).default;
  } catch {
    return undefined;
  }
}
