// Launches a kernel whose arguments are declared from what is passed, so that its key and its bindings cannot disagree.

import type { Launch } from "../devices/backend.ts";
import type { Builder } from "../language/builder.ts";
import type { Value } from "../language/ir.ts";
import { isPaired } from "../language/ir.ts";
import type { KernelArray } from "../language/memory.ts";
import type { KernelDefinition } from "../language/record.ts";
import type { Constants } from "./constants.ts";
import { type Bindings, launchOf } from "./programs.ts";
import { bytesOf, type Resident } from "./storage.ts";
import type { Workspace } from "./workspace.ts";

/** An optional array is left out of the kernel when it is undefined. Numbers become `index` uniforms. */
export type Arguments = Readonly<Record<string, Resident | readonly Resident[] | number | undefined>>;

type InKernel<T> = T extends number
  ? Value
  : T extends undefined
    ? undefined
    : T extends readonly Resident[]
      ? KernelArray[]
      : KernelArray;
export type Declared<Given extends Arguments> = { readonly [Name in keyof Given]: InKernel<Given[Name]> };

export interface Job<Inputs extends Arguments, Outputs extends Arguments>
  extends Pick<KernelDefinition, "name" | "dtype" | "lanes" | "groupSize"> {
  /** Whatever the body depends on, besides its name and the types of its arguments. */
  readonly key?: string;
  readonly inputs: Inputs;
  readonly outputs: Outputs;
  readonly constants?: Constants;
  readonly size: number;
  /** Nanoseconds for an item, on one core. */
  readonly cost: number;
  readonly body: (k: Builder, args: Declared<Inputs> & Declared<Outputs>) => void;
}

export async function launch<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Job<Inputs, Outputs>,
): Promise<Launch> {
  const { name, dtype, lanes, groupSize, inputs, outputs, constants, size, cost } = job;
  const bindings: Bindings = { ...(await constants?.bind(call)) };
  let [key, bytes] = [`launch ${name} ${job.key} ${dtype} ${lanes} ${constants?.key}`, 0];
  eachArgument({ ...inputs, ...outputs }, (label, given) => {
    bindings[label] = typeof given === "number" ? given : given.storage;
    if (typeof given === "number") return;
    key += ` ${label}:${given.dtype}`;
    bytes += bytesOf(given);
  });
  const body = (k: Builder): void => {
    const declare = (given: Arguments, as: "input" | "output"): object =>
      eachArgument(given, (label, each) => {
        if (typeof each === "number") return k.uniform(label, "index");
        return k[as](label, isPaired(k.target, each.dtype) ? "float32" : each.dtype);
      });
    job.body(k, { ...declare(inputs, "input"), ...declare(outputs, "output") } as never);
  };
  const program = await call.program(key, () => ({ name, dtype, lanes, groupSize, body }));
  return launchOf(program, bindings, { size, cost, bytes });
}

export async function run<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Job<Inputs, Outputs>,
): Promise<void> {
  if (job.size > 0) await call.run([await launch(call, job)]);
}

function eachArgument(given: Arguments, visit: (label: string, each: Resident | number) => unknown): object {
  const results: Record<string, unknown> = {};
  for (const [name, each] of Object.entries(given)) {
    if (Array.isArray(each)) results[name] = each.map((array, n) => visit(`${name} ${n}`, array));
    else if (each !== undefined) results[name] = visit(name, each as Resident | number);
  }
  return results;
}
