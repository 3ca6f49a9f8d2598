// The optional packages that browsers can use too. Bundlers follow only a literal name, and go on without an absent
// package only if its import stands directly in a `try`.
import { missingPackage } from "../core/optional.ts";

export async function importJsroot<Module>(): Promise<Module> {
  try {
    // @ts-expect-error: this subpath has no types.
    return await import("jsroot/io");
  } catch (error) {
    // Its scripts would build a canvas for drawing, which often fails.
    return missingPackage("jsroot", "Reading a ROOT TTree", error, "jsroot --ignore-scripts");
  }
}

/** Starts an instance of laz-perf with Emscripten's `settings`. */
export async function importLazPerf<Engine>(): Promise<(settings: object) => Promise<Engine>> {
  try {
    const loaded = await import("laz-perf");
    const create = (loaded.default ?? loaded).createLazPerf as (settings: object) => Promise<Engine>;
    const address = await (await import("./laz-address.ts")).lazPerfAddress();
    return address ? (settings) => create({ ...settings, locateFile: () => address }) : create;
  } catch (error) {
    return missingPackage("laz-perf", "Reading LAZ", error);
  }
}
