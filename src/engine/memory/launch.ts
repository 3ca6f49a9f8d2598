// Launches a kernel whose arguments are declared from what is passed, so that its key and its bindings cannot disagree.

import type { DeviceBuffer, Launch } from "../devices/backend.ts";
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
  extends Pick<KernelDefinition, "name" | "dtype" | "lanes" | "groupSize" | "lasting"> {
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
  const first = new Flattened([name, kernel.key, dtype, lanes, groupSize, constants?.key]);
  first.addRecord(inputs);
  first.addRecord(outputs);
  const body = (k: Builder): void =>
    kernel.body(k, { ...declare(k, "input", inputs), ...declare(k, "output", outputs) } as never);
  const program = await call.program(keyOf(name, first.form), () => ({
    name,
    dtype,
    lanes,
    groupSize,
    lasting: kernel.lasting,
    body,
  }));
  const planned = constants && (await constants.bind(call));
  return ({ size, cost, bytes, scratchBytes = 0 }, changed) => {
    let { buffers, uniforms } = changed ? first.with(changed as Arguments) : first;
    if (planned) {
      // The body declares constants as it meets them, so they follow the arguments.
      const tables = program.kernel.memories.filter(({ space }) => space === "buffer").slice(buffers.length);
      const numbers = program.kernel.uniforms.slice(uniforms.length);
      buffers = buffers.concat(tables.map(({ name }) => (planned[name] as Storage).buffer));
      uniforms = uniforms.concat(numbers.map(({ name }) => planned[name] as number));
    }
    return { program, buffers, uniforms, size, cost, bytes: bytes ?? first.bytes, scratchBytes };
  };
}

/** All that a kernel's code depends on, as a list that no other list begins with. */
type Form = (string | number | undefined)[];

const latestKeys = new Map<string, { readonly form: Form; readonly key: string }>();

/** Joining and hashing a key would be a tenth of a small call, so each kernel's latest is kept. */
function keyOf(name: string, form: Form): string {
  const latest = latestKeys.get(name);
  if (latest && isAt(latest.form, 0, form)) return latest.key;
  const key = form.join("|");
  latestKeys.set(name, { form, key });
  return key;
}

function isAt(whole: Form, start: number, part: Form): boolean {
  for (let n = 0; n < part.length; n++) if (whole[start + n] !== part[n]) return false;
  return true;
}

/** Arguments in the order in which `declare` declares them. */
class Flattened {
  readonly buffers: DeviceBuffer[] = [];
  readonly uniforms: (number | bigint)[] = [];
  bytes = 0;
  /** Where each of the outermost arguments begins. */
  readonly #starts: { name: string; form: number; buffers: number; uniforms: number }[] = [];

  constructor(readonly form: Form = []) {}

  addRecord(record: Arguments, isOutermost = true): void {
    const { form, buffers, uniforms } = this;
    for (const name in record) {
      form.push(name);
      if (isOutermost)
        this.#starts.push({ name, form: form.length, buffers: buffers.length, uniforms: uniforms.length });
      this.#add(record[name]);
    }
    form.push("}");
  }

  with(changed: Arguments): Pick<Flattened, "buffers" | "uniforms"> {
    const [buffers, uniforms] = [this.buffers.slice(), this.uniforms.slice()];
    for (const name in changed) {
      if (changed[name] === undefined) continue;
      const start = this.#starts.find((each) => each.name === name);
      const part = new Flattened();
      part.#add(changed[name]);
      if (!start || !isAt(this.form, start.form, part.form))
        throw new Error(`"${this.form[0]}" was not compiled for this type of "${name}"`);
      for (let n = 0; n < part.buffers.length; n++) buffers[start.buffers + n] = part.buffers[n];
      for (let n = 0; n < part.uniforms.length; n++) uniforms[start.uniforms + n] = part.uniforms[n];
    }
    return { buffers, uniforms };
  }

  #add(given: Argument): void {
    if (typeof given === "number") {
      this.form.push("#");
      this.uniforms.push(given);
    } else if (given === undefined) this.form.push("?");
    else if (given instanceof Typed) {
      this.form.push(":", given.type);
      this.uniforms.push(given.value);
    } else if (Array.isArray(given)) {
      this.form.push(given.length);
      for (const each of given) this.#add(each);
    } else if (isResident(given)) {
      this.form.push(given.dtype);
      this.buffers.push(given.storage.buffer);
      this.bytes += bytesOf(given);
    } else {
      this.form.push("{");
      this.addRecord(given as Arguments, false);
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
