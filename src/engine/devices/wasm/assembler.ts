// Assembles one function, `run(args, scratch, begin, end)`, into a module: as bytes, and as text for people.
import { opcode, unsignedLeb } from "./opcodes.ts";

export type WasmType = "i32" | "i64" | "f32" | "f64" | "v128";

const TYPE_CODES: Readonly<Record<WasmType, number>> = {
  i32: 0x7f,
  i64: 0x7e,
  f32: 0x7d,
  f64: 0x7c,
  v128: 0x7b,
};
export const PARAMETERS = { args: 0, scratch: 1, begin: 2, end: 3 } as const;
export const MAX_PAGES = 65536;

function signedLeb(value: bigint): number[] {
  const bytes = [];
  let rest = value;
  for (; rest < -64n || rest >= 64n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest & 127n)];
}

export function bytesOf(type: Exclude<WasmType, "v128">, value: number | bigint): number[] {
  const view = new DataView(new ArrayBuffer(8));
  if (type === "f32") view.setFloat32(0, Number(value), true);
  else if (type === "f64") view.setFloat64(0, Number(value), true);
  else view.setBigInt64(0, BigInt(value), true);
  return [...new Uint8Array(view.buffer, 0, type.endsWith("32") ? 4 : 8)];
}

export class Assembler {
  readonly #locals: WasmType[] = [];
  readonly #bytes: number[] = [];
  readonly #lines: string[] = [];

  local(type: WasmType): number {
    return this.#locals.push(type) + PARAMETERS.end;
  }

  /** An instruction whose immediates are indices or depths. */
  op(name: string, ...immediates: number[]): this {
    const opensBlock = name === "block" || name === "loop" || name === "if";
    return this.#add(name, opensBlock ? [0x40] : immediates.flatMap(unsignedLeb), immediates.join(" "));
  }

  get(local: number): this {
    return this.op("local.get", local);
  }

  set(local: number): this {
    return this.op("local.set", local);
  }

  constant(type: Exclude<WasmType, "v128">, value: number | bigint): this {
    if (type[0] === "f") return this.#add(`${type}.const`, bytesOf(type, value), String(value));
    const signed = BigInt.asIntN(type === "i32" ? 32 : 64, BigInt(value));
    return this.#add(`${type}.const`, signedLeb(signed), String(signed));
  }

  /** `v128.const` or `i8x16.shuffle`, with zeros for the bytes that are not given. */
  sixteenBytes(name: string, bytes: readonly number[]): this {
    const all = Array.from({ length: 16 }, (_, n) => bytes[n] ?? 0);
    return this.#add(name, all, `${name === "v128.const" ? "i8x16 " : ""}${all.join(" ")}`);
  }

  access(name: string, offset: number, ...lane: number[]): this {
    const alignment = name.includes("atomic") ? 2 : 0;
    return this.#add(
      name,
      [alignment, ...unsignedLeb(offset), ...lane],
      [`offset=${offset}`, ...lane].join(" "),
    );
  }

  #add(name: string, immediates: readonly number[], shown: string): this {
    this.#bytes.push(...opcode(name), ...immediates);
    this.#lines.push(`${name} ${shown}`.trimEnd());
    return this;
  }

  text(): string {
    let depth = 1;
    const lines = this.#lines.map((line) => {
      if (line === "end" || line === "else") depth--;
      const indented = "  ".repeat(depth) + line;
      if (["block", "loop", "if", "else"].includes(line)) depth++;
      return indented;
    });
    return [
      `(func (export "run") (param i32 i32 i32 i32) (local ${this.#locals.join(" ")})`,
      ...lines,
      ")",
    ].join("\n");
  }

  module(sharedMemory: boolean): Uint8Array<ArrayBuffer> {
    const sized = (bytes: number[]): number[] => unsignedLeb(bytes.length).concat(bytes);
    const name = (text: string): number[] => sized([...text].map((letter) => letter.charCodeAt(0)));
    const sectionOfOne = (id: number, entry: number[]): number[] => [id].concat(sized([1].concat(entry)));
    const locals = unsignedLeb(this.#locals.length).concat(
      this.#locals.flatMap((type) => [1, TYPE_CODES[type]]),
    );
    const limits = sharedMemory ? [3, 0, ...unsignedLeb(MAX_PAGES)] : [0, 0];
    const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
    const signature = sectionOfOne(1, [0x60, ...sized(new Array(4).fill(TYPE_CODES.i32)), 0]);
    const memoryImport = sectionOfOne(2, [...name("env"), ...name("memory"), 2, ...limits]);
    const declaration = sectionOfOne(3, [0]);
    const exported = sectionOfOne(7, [...name("run"), 0, 0]);
    const code = sectionOfOne(10, sized(locals.concat(this.#bytes, opcode("end"))));
    return new Uint8Array(header.concat(signature, memoryImport, declaration, exported, code));
  }
}
