// The small tables and numbers that a kernel is planned with. They are arguments, so new values do not compile again,
// and all tables share one buffer, since a GPU binds only a few.

import { byteSize, type DType, dtypeOf, type TypedArray } from "../../core/dtypes.ts";
import { roundUp } from "../../core/numbers.ts";
import type { Builder, UniformType } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import { registerType, type Target, type Value, wordOf } from "../language/ir.ts";
import type { KernelArray } from "../language/memory.ts";
import { bitcast, type Operand } from "../language/values.ts";
import type { Bindings } from "./programs.ts";
import type { Workspace } from "./workspace.ts";

export class Constants {
  /** Everything that the generated code depends on, for the key of its program. */
  key = "";
  readonly #numbers: Bindings = {};
  readonly #tables: { readonly data: TypedArray; readonly start: number }[] = [];
  readonly #declared = new WeakMap<Builder, Map<string, unknown>>();
  #count = 0;
  #bytes = 0;

  constructor(readonly target: Target) {}

  /** Records a choice that shapes the code. */
  note(choice: string | number | boolean): void {
    this.key += ` ${choice}`;
  }

  number(value: number | bigint, type: UniformType): (k: Builder) => Value {
    const name = `constant ${this.#count++}`;
    this.#numbers[name] = value;
    this.note(type);
    return (k) => this.#once(k, name, () => k.uniform(name, type));
  }

  /** Its elements have 32 or 64 bits. The index may be a vector. */
  table(data: TypedArray): (k: Builder, index: Operand) => Value {
    const dtype = dtypeOf(data);
    const first = this.number(this.#bytes / byteSize(dtype), "int32");
    this.#tables.push({ data, start: this.#bytes });
    this.#bytes += roundUp(data.byteLength, 8);
    this.note(dtype);
    const storedAs = this.#storedAs(dtype);
    const name = `tables of ${storedAs}`;
    return (k, index) => {
      const tables: KernelArray = this.#once(k, name, () => k.input(name, storedAs));
      return bitcast(tables.load(f`${first(k)} + ${index}`), registerType(dtype));
    };
  }

  /** Copies the tables to the device, for as long as the call lasts. */
  async bind(call: Workspace): Promise<Bindings> {
    const bindings = { ...this.#numbers };
    if (this.#tables.length === 0) return bindings;
    const bytes = new Uint8Array(this.#bytes);
    for (const { data, start } of this.#tables)
      bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), start);
    const { storage } = await call.allocate([bytes.length], "uint8");
    await call.backend.allocator.write(storage.buffer, bytes);
    for (const { data } of this.#tables) bindings[`tables of ${this.#storedAs(dtypeOf(data))}`] = storage;
    return bindings;
  }

  #storedAs(dtype: DType): DType {
    return this.target.bindsFreely ? dtype : wordOf(dtype);
  }

  #once<T>(k: Builder, name: string, declare: () => T): T {
    const declared = this.#declared.get(k) ?? new Map<string, unknown>();
    this.#declared.set(k, declared);
    if (!declared.has(name)) declared.set(name, declare());
    return declared.get(name) as T;
  }
}
