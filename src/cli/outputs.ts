// The files that a run writes. All are checked before it starts, and none appears unless all can.
import { resolve } from "node:path";
import { checkWritable, writeFiles } from "#disk";
import type { NDArray } from "../arrays/ndarray.ts";
import { checkInteger } from "../core/checks.ts";
import { copyInto, type FloatType, newTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { ceilDiv } from "../core/numbers.ts";
import { checkShape, type Shape, sizeOf } from "../core/shapes.ts";
import type { HostArray } from "../core/source.ts";
import { encode } from "../formats/bytes.ts";
import type { FormatName } from "../formats/dataset.ts";
import { checkEncodable, FORMAT_NAMES, formatOfPath } from "../formats/registry.ts";
import { type SteppingFlags, splitNamed } from "./flags.ts";
import { checkNothingLost } from "./inputs.ts";
import { Pictures, type Subject } from "./pictures.ts";

export type Named<T> = Readonly<Record<string, T>>;

/** What a run will give. */
export interface Expected extends Subject {
  readonly names: readonly string[];
  readonly dtype: FloatType;
}

interface Sink {
  readonly path: string;
  snapshot?(fields: Named<NDArray>, step: number): Promise<void>;
  bytes(fields: Named<NDArray>, values: Named<HostArray>): Promise<Uint8Array>;
}

const DEFAULT_FRAMES = 40;

export class Outputs {
  /** Steps between snapshots, if any file wants them. */
  readonly every: number | undefined;
  readonly #sinks: Sink[];

  constructor(
    readonly flags: SteppingFlags,
    readonly expected: Expected,
    defaultEvery = Math.max(1, ceilDiv(expected.steps, DEFAULT_FRAMES)),
  ) {
    const every = checkInteger("--every", flags.every ?? defaultEvery, 1);
    const pictures = new Pictures(flags, expected);
    this.#sinks = (flags.output ?? []).map((target) => this.#sinkFor(target, pictures));
    if (flags.snapshots !== undefined)
      this.#sinks.push(this.#stack(flags.snapshots, ceilDiv(expected.steps, every) + 1));
    this.every = this.#sinks.some((sink) => sink.snapshot) ? every : undefined;
    if (flags.every !== undefined && this.every === undefined) {
      fail(
        "INVALID_ARGUMENT",
        "--every needs somewhere to put the snapshots: -o FILE.gif or --snapshots FILE.",
      );
    }
  }

  get paths(): string[] {
    return [
      ...this.#sinks.map(({ path }) => path),
      ...(this.flags.profile === undefined ? [] : [this.flags.profile]),
    ];
  }

  async check(): Promise<void> {
    const { paths } = this;
    const twice = paths.find((path, n) => paths.findIndex((other) => resolve(other) === resolve(path)) < n);
    if (twice) fail("INVALID_ARGUMENT", `${twice} is named as an output twice.`);
    for (const path of paths) await checkWritable(path);
  }

  async snapshot(fields: Named<NDArray>, step: number): Promise<void> {
    for (const sink of this.#sinks) await sink.snapshot?.(fields, step);
  }

  async write(fields: Named<NDArray>, values: Named<HostArray>, trace: object | undefined): Promise<void> {
    const files: { path: string; bytes: Uint8Array }[] = [];
    for (const sink of this.#sinks) files.push({ path: sink.path, bytes: await sink.bytes(fields, values) });
    if (this.flags.profile !== undefined)
      files.push({ path: this.flags.profile, bytes: new TextEncoder().encode(JSON.stringify(trace)) });
    await writeFiles(files);
  }

  /** `NAME=FILE` writes one field, and `FILE` all of them. */
  #parse(target: string): { path: string; names: readonly string[] } {
    const { name, value } = splitNamed(target);
    const { names } = this.expected;
    if (name !== undefined && names.includes(name)) return { path: value, names: [name] };
    if (name !== undefined && names.length > 1)
      fail("INVALID_ARGUMENT", `${target}: ${name} is not among the updated fields, ${names.join(", ")}.`);
    return { path: target, names };
  }

  #sinkFor(target: string, pictures: Pictures): Sink {
    const { path, names } = this.#parse(target);
    if (!/\.(png|gif)$/i.test(path)) {
      const format = this.#formatFor(path, names, this.expected.shape, ", .png, .gif");
      return {
        path,
        bytes: (_, values) =>
          encode(
            pick(names, (name) => values[name]),
            format,
          ),
      };
    }
    const name = onlyOne(path, names);
    pictures.check();
    if (/\.png$/i.test(path)) return { path, bytes: (fields) => pictures.png(name, fields[name]) };
    const film = pictures.film(name);
    return { path, snapshot: (fields, step) => film.add(fields[name], step), bytes: film.finish };
  }

  #stack(target: string, count: number): Sink {
    const { path, names } = this.#parse(target);
    const shape = checkShape("The shape of the snapshots", [count, ...this.expected.shape]);
    const format = this.#formatFor(path, names, shape, "");
    const stacks = pick(names, () => ({ data: newTypedArray(this.expected.dtype, sizeOf(shape)), shape }));
    let taken = 0;
    const snapshot = async (fields: Named<NDArray>): Promise<void> => {
      for (const name of names)
        copyInto(stacks[name].data, (await fields[name].read()).data, taken * fields[name].size);
      taken++;
    };
    return { path, snapshot, bytes: () => encode(stacks, format) };
  }

  #formatFor(path: string, names: readonly string[], shape: Shape, others: string): FormatName {
    const known = FORMAT_NAMES.map((each) => `.${each}`).join(", ") + others;
    const format =
      formatOfPath(path) ??
      fail("INVALID_ARGUMENT", `The format of ${path} is unknown: its name must end in one of ${known}.`);
    if (format === "npz") checkNothingLost(path, names);
    else onlyOne(path, names);
    checkEncodable(
      format,
      pick(names, () => ({ shape, dtype: this.expected.dtype })),
    );
    return format;
  }
}

function onlyOne(path: string, names: readonly string[]): string {
  if (names.length === 1) return names[0];
  return fail(
    "INVALID_ARGUMENT",
    `${path} holds one field, but ${names.join(", ")} are updated. Write ${names[0]}=${path}, or use .npz.`,
  );
}

function pick<T>(names: readonly string[], value: (name: string) => T): Named<T> {
  return Object.fromEntries(names.map((name) => [name, value(name)]));
}
