// The compiler that works on this machine, its cache, and the engine that runs what it builds.
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { fail, messageOf } from "../../../core/errors.ts";
import { times } from "../../../core/numbers.ts";
import { CPU_TARGET, type KernelIR, type Target, walk } from "../../language/ir.ts";
import type { CpuEngine, CpuProgram } from "../cpu/backend.ts";
import { showCode } from "../trace.ts";
import { NativeAllocator } from "./allocator.ts";
import { ObjectCache, type Urgency } from "./cache.ts";
import { type Compiler, findCompiler, withoutLinking } from "./compiler.ts";
import { loadEntry, loadKoffi, newGate } from "./loader.ts";
import { type Features, PROBE, PROBED } from "./processor.ts";
import { renderC, type Sources } from "./sections.ts";

export class Toolchain {
  constructor(
    readonly compilerName: string,
    readonly features: Features,
    readonly notes: string[],
    private readonly cache: ObjectCache,
    private readonly sectionCache: () => ObjectCache,
  ) {}

  /** Rendering a long kernel only to learn that it is new would take a tenth of a first run, so its outline is tried first. */
  cached(kernel: KernelIR, features: Features): CpuProgram | undefined {
    if (!this.cache.isMarked(outlineOf(kernel))) return undefined;
    return this.cache.find(sourcesOf(kernel, features).source, (path) => this.#open(path, kernel));
  }

  recall(alias: string): CpuProgram | undefined {
    return this.cache.recall(alias, programAt);
  }

  #open(path: string, kernel: KernelIR): CpuProgram {
    const program = programAt(path, kernel);
    if (kernel.alias) this.cache.remember(kernel.alias, path, { ...kernel, locals: [], body: [] });
    return program;
  }

  async build(kernel: KernelIR, features: Features, urgency: Urgency): Promise<CpuProgram> {
    const { source, sections } = sourcesOf(kernel, features);
    const open = (path: string): CpuProgram => this.#open(path, kernel);
    try {
      const program =
        this.cache.find(source, open) ??
        (await this.cache.load(source, open, urgency, await this.#objectsOf(sections, urgency)));
      this.cache.mark(outlineOf(kernel));
      return program;
    } catch (error) {
      const advice = 'The device "wasm" needs no compiler.';
      return fail("DEVICE_FAILED", `Could not build "${kernel.name}": ${messageOf(error)}. ${advice}`, error);
    }
  }

  /** The longest first, on every core unless they are in the background. */
  async #objectsOf(sections: readonly string[], urgency: Urgency): Promise<string[]> {
    const [left, paths] = [sections.toSorted((a, b) => a.length - b.length), new Map<string, string>()];
    const work = async (): Promise<void> => {
      for (let text = left.pop(); text !== undefined; text = left.pop())
        paths.set(text, await this.sectionCache().load(text, String, urgency));
    };
    await Promise.all(
      times(urgency === "background" ? 1 : Math.min(left.length, availableParallelism()), work),
    );
    return sections.map((text) => paths.get(text) as string);
  }
}

function programAt(path: string, kernel: KernelIR): CpuProgram {
  return { kernel, entry: loadEntry(path), handle: path, stackBytes: 0 };
}

function outlineOf({ name, locals, body }: KernelIR): string {
  return `${name} ${locals.length} ${walk(body).length}`;
}

function sourcesOf(kernel: KernelIR, { vectorBytes }: Features): Sources {
  const sources = renderC(kernel, vectorBytes);
  showCode(kernel.name, "native", () => [...sources.sections, sources.source].join("\n"));
  return sources;
}

export function targetOf(features: Features): Target {
  return { ...CPU_TARGET, ...features, indexType: "int64" };
}

let shared: Pick<CpuEngine, "allocator" | "runner"> | undefined;

/** `native` and `auto` have one memory, so each takes the other's arrays as they are. */
export function nativeEngine(features: Features, programs: Pick<CpuEngine, "compile" | "recall">): CpuEngine {
  shared ??= {
    allocator: new NativeAllocator(loadKoffi()),
    runner: { module: new URL("./runner.js", import.meta.url).href, context: newGate(), revision: () => 0 },
  };
  return { ...shared, target: targetOf(features), ...programs };
}

let opening: Promise<Toolchain> | undefined;

/** It does not keep the process alive. */
export function openToolchain(): Promise<Toolchain> {
  opening ??= openBest().catch((error) =>
    fail(
      "DEVICE_UNAVAILABLE",
      `The native device is unavailable: ${messageOf(error).split("\n")[0]}.`,
      error,
    ),
  );
  return opening;
}

async function openBest(): Promise<Toolchain> {
  try {
    return await openWith(findCompiler());
  } catch (error) {
    const plain = await openWith(findCompiler(false));
    plain.notes.push(`Kernels are not tuned to this processor, because ${messageOf(error)}.`);
    return plain;
  }
}

async function openWith(compiler: Compiler): Promise<Toolchain> {
  const koffi = loadKoffi();
  const notes: string[] = [];
  const note = (text: string): unknown => notes.includes(text) || notes.push(text);
  const cache = new ObjectCache(compiler, note);
  let sections: ObjectCache | undefined;
  const sectionCache = (): ObjectCache => (sections ??= new ObjectCache(withoutLinking(compiler), note));
  const ask = (path: string): number[] => PROBED.map((name) => koffi.load(path).func(name, "int", [])());
  const [vectorBytes, fuses] = await cache.load(PROBE, ask, "background");
  return new Toolchain(
    basename(compiler.path),
    { vectorBytes, fusedMultiplyAdd: fuses === 1 },
    notes,
    cache,
    sectionCache,
  );
}
