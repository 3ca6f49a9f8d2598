// Compiles each specialisation of a kernel once, and binds arguments to it by name.
import { BUILD } from "../../core/build.ts";
import { type Backend, type Launch, MOST_PROGRAMS, type Program } from "../devices/backend.ts";
import { showsCode, trace } from "../devices/trace.ts";
import { type KernelDefinition, recordKernel } from "../language/record.ts";
import type { Storage } from "./storage.ts";

const compiled = new WeakMap<object, Map<string, Promise<Program>>>();

/** `key` must hold everything that the definition depends on. */
export function programFor(backend: Backend, key: string, define: () => KernelDefinition): Promise<Program> {
  const owner = backend.programOwner ?? backend.allocator;
  const programs = compiled.get(owner) ?? new Map<string, Promise<Program>>();
  let program = programs.get(key);
  if (!program) {
    program = compile(backend, key, define);
    compiled.set(owner, programs.set(key, program));
    if (programs.size > MOST_PROGRAMS) programs.delete(programs.keys().next().value as string);
    program.catch(() => programs.delete(key));
  }
  return program;
}

async function compile(backend: Backend, key: string, define: () => KernelDefinition): Promise<Program> {
  const start = performance.now();
  const [definition, { target }] = [define(), backend];
  const alias = definition.lasting && BUILD ? `${BUILD} ${JSON.stringify(target)} ${key}` : undefined;
  const program =
    (alias && !showsCode() && backend.recall?.(alias)) ||
    (await backend.compile({ ...recordKernel(definition, target), alias }));
  const duration = performance.now() - start;
  trace({ kind: "compile", name: program.kernel.name, device: backend.info.name, start, duration });
  return program;
}

export type Bindings = Record<string, Storage | number | bigint | readonly (number | bigint)[]>;

export type Work = Pick<Launch, "size" | "cost" | "bytes"> & { readonly scratchBytes?: number };

/** `bindings` may be several sets of them, which spares small calls the cost of merging objects. */
export function launchOf(
  program: Program,
  bindings: Bindings | readonly Bindings[],
  { size, cost, bytes, scratchBytes = 0 }: Work,
): Launch {
  const { memories, uniforms } = program.kernel;
  const sets = (Array.isArray(bindings) ? bindings : [bindings]) as readonly Bindings[];
  const bound = (name: string): Bindings[string] => {
    for (const set of sets) if (set[name] !== undefined) return set[name];
    throw new Error(`"${program.kernel.name}" was launched without ${name}`);
  };
  const buffers = [];
  for (const { space, name } of memories)
    if (space === "buffer") buffers.push((bound(name) as Storage).buffer);
  let list: readonly (number | bigint)[] = [];
  const values = uniforms.map(({ name, element }) => {
    if (element === undefined) return bound(name) as number | bigint;
    if (element === 0) list = bound(name) as number[];
    if (element >= list.length) throw new Error(`"${program.kernel.name}" was given too few of ${name}`);
    return list[element];
  });
  return { program, buffers, uniforms: values, size, cost, bytes, scratchBytes };
}
