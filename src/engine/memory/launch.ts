// Launches a kernel whose arguments are declared from what is passed, so that its key and its bindings cannot disagree.

import type { Launch } from "../devices/backend.ts";
import type { Builder, UniformType } from "../language/builder.ts";
import { isPaired, type Value } from "../language/ir.ts";
import type { KernelArray } from "../language/memory.ts";
import type { KernelDefinition } from "../language/record.ts";
import type { Constants } from "./constants.ts";
import { bytesOf, type Resident, Storage } from "./storage.ts";
import type { Workspace } from "./workspace.ts";

export class Typed {
  constructor(
    readonly type: UniformType,
    readonly value: number | bigint,
  ) {}
}

/** A number, or a list of them, of another type than `index`. */
export function typed(type: UniformType, value: number | bigint): Typed;
export function typed(type: UniformType, values: readonly (number | bigint)[]): Typed[];
export function typed(type: UniformType, given: number | bigint | readonly (number | bigint)[]) {
  return typeof given === "object" ? given.map((value) => new Typed(type, value)) : new Typed(type, given);
}

/** A plain number is an `index`. What is undefined is left out of the kernel. Lists and records may be nested. */
export type Argument = Resident | number | Typed | undefined | readonly Argument[] | Arguments;
export type Arguments = { readonly [name: string]: Argument };

/** Arguments as the body sees them. */
export type Declared<Given> = { readonly [Name in keyof Given]: InKernel<Given[Name]> };
type InKernel<T> = T extends number | Typed
  ? Value
  : T extends undefined
    ? undefined
    : T extends Resident
      ? KernelArray
      : T extends readonly (infer Each)[]
        ? InKernel<Each>[]
        : Declared<T>;

export interface Kernel<Inputs extends Arguments, Outputs extends Arguments>
  extends Pick<KernelDefinition, "name" | "dtype" | "lanes" | "groupSize"> {
  /** Whatever the body depends on, besides the fields above and the types and numbers of its arguments. */
  readonly key?: string;
  readonly inputs: Inputs;
  readonly outputs: Outputs;
  readonly constants?: Constants;
  readonly body: (k: Builder, args: Declared<Inputs> & Declared<Outputs>) => void;
}

export interface Work {
  readonly size: number;
  /** Nanoseconds for an item, on one core. */
  readonly cost: number;
  /** The least memory traffic; by default that of touching every array once. */
  readonly bytes?: number;
  /** For each worker. */
  readonly scratchBytes?: number;
}

export type Job<Inputs extends Arguments, Outputs extends Arguments> = Kernel<Inputs, Outputs> & Work;

/** Makes a launch of a compiled kernel. What is `changed` replaces arguments of the same types, for this launch. */
export type Launcher<Given> = (work: Work, changed?: Partial<Given>) => Launch;

export async function run<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Job<Inputs, Outputs>,
): Promise<void> {
  if (job.size > 0) await call.run([await launch(call, job)]);
}

export async function launch<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Job<Inputs, Outputs>,
): Promise<Launch> {
  return (await launcher(call, job))(job);
}

/** For a kernel that is launched many times. */
export async function launcher<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  kernel: Kernel<Inputs, Outputs>,
): Promise<Launcher<Inputs & Outputs>> {
  const { name, dtype, lanes, groupSize, inputs, outputs, constants } = kernel;
  const first = new Flattened(kernel);
  const body = (k: Builder): void =>
    kernel.body(k, { ...declare(k, "input", inputs), ...declare(k, "output", outputs) } as never);
  const program = await call.program(
    `launch ${name} ${kernel.key} ${dtype} ${lanes} ${groupSize} ${constants?.key} ${first.types}`,
    () => ({ name, dtype, lanes, groupSize, body }),
  );
  const planned = constants && (await constants.bind(call));
  return ({ size, cost, bytes, scratchBytes = 0 }, changed) => {
    const given = changed ? new Flattened(kernel, changed as Arguments) : first;
    if (given.types !== first.types) throw new Error(`"${name}" takes ${first.types}, not ${given.types}`);
    let { buffers, uniforms } = given;
    if (planned) {
      // The body declares constants as it meets them, so they follow the arguments.
      const tables = program.kernel.memories.filter(({ space }) => space === "buffer").slice(buffers.length);
      const numbers = program.kernel.uniforms.slice(uniforms.length);
      buffers = buffers.concat(tables.map(({ name }) => (planned[name] as Storage).buffer));
      uniforms = uniforms.concat(numbers.map(({ name }) => planned[name] as number));
    }
    return { program, buffers, uniforms, size, cost, bytes: bytes ?? given.bytes, scratchBytes };
  };
}

/** Arguments in the order in which `declare` declares them. */
class Flattened {
  readonly buffers: Launch["buffers"][number][] = [];
  readonly uniforms: (number | bigint)[] = [];
  types = "";
  bytes = 0;

  constructor({ inputs, outputs }: { inputs: Arguments; outputs: Arguments }, changed?: Arguments) {
    this.#addRecord(inputs, changed);
    this.#addRecord(outputs, changed);
  }

  #addRecord(record: Arguments, changed?: Arguments): void {
    for (const name in record) {
      this.types += name;
      this.#add(changed?.[name] ?? record[name]);
    }
    this.types += ";";
  }

  #add(given: Argument): void {
    if (typeof given === "number") {
      this.uniforms.push(given);
      this.types += "#";
    } else if (given === undefined) this.types += "?";
    else if (given instanceof Typed) {
      this.uniforms.push(given.value);
      this.types += `#${given.type} `;
    } else if (Array.isArray(given)) {
      this.types += "[";
      for (const each of given) this.#add(each);
      this.types += "]";
    } else if (isResident(given)) {
      this.buffers.push(given.storage.buffer);
      this.bytes += bytesOf(given);
      this.types += `:${given.dtype} `;
    } else {
      this.types += "{";
      this.#addRecord(given as Arguments);
    }
  }
}

function isResident(given: object): given is Resident {
  return (given as Resident).storage instanceof Storage;
}

function declare(k: Builder, access: "input" | "output", record: Arguments, within = ""): object {
  const declareOne = (given: Argument, label: string): unknown => {
    if (typeof given === "number") return k.uniform(label, "index");
    if (given === undefined) return undefined;
    if (given instanceof Typed) return k.uniform(label, given.type);
    if (Array.isArray(given)) return given.map((each, n) => declareOne(each, `${label} ${n}`));
    if (isResident(given)) return k[access](label, isPaired(k.target, given.dtype) ? "float32" : given.dtype);
    return declare(k, access, given as Arguments, `${label} `);
  };
  return Object.fromEntries(
    Object.entries(record).map(([name, given]) => [name, declareOne(given, within + name)]),
  );
}
