// UHI JSON, the interchange format of Scikit-HEP's histograms.
import { isRecord, refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { times } from "../core/numbers.ts";
import { describe } from "../core/text.ts";
import { Axis } from "./axis.ts";
import { cellCount } from "./cells.ts";
import type { Sums } from "./tallies.ts";

export type UhiAxis = (
  | { readonly type: "regular"; readonly lower: number; readonly upper: number; readonly bins: number }
  | { readonly type: "variable"; readonly edges: readonly number[] }
) & {
  readonly underflow: boolean;
  readonly overflow: boolean;
  readonly circular: boolean;
  readonly metadata?: Readonly<Record<string, unknown>>;
};

type Nested = readonly number[] | readonly (readonly number[])[];

export interface Uhi {
  readonly uhi_schema: 1;
  readonly metadata?: Readonly<Record<string, unknown>>;
  readonly axes: readonly UhiAxis[];
  readonly storage: {
    readonly type: "int" | "double" | "weighted";
    readonly values: Nested;
    readonly variances?: Nested;
  };
}

export interface Contents extends Sums {
  readonly axes: readonly Axis[];
  readonly metadata: Readonly<Record<string, unknown>>;
}

export function toUhi({ axes, values, variances, metadata }: Contents): Uhi {
  const nest = (name: string, cells: Float64Array): Nested => {
    const [flat, width] = [finiteList(name, cells), axes[axes.length - 1].bins + 2];
    if (axes.length === 1) return flat;
    return times(flat.length / width, (row) => flat.slice(row * width, (row + 1) * width));
  };
  const type = variances ? "weighted" : values.every(Number.isSafeInteger) ? "int" : "double";
  return {
    uhi_schema: 1,
    ...withMetadata(metadata),
    axes: axes.map(axisToUhi),
    storage: {
      type,
      values: nest("cell", values),
      ...(variances && { variances: nest("variance", variances) }),
    },
  };
}

function axisToUhi({ kind, edges, bins, label, closedLast }: Axis): UhiAxis {
  return {
    ...(kind === "regular"
      ? { type: "regular", lower: edges[0], upper: edges[bins], bins }
      : { type: "variable", edges: finiteList("edge", edges) }),
    underflow: true,
    overflow: true,
    circular: false,
    ...withMetadata({
      ...(label && { label }),
      ...(closedLast && { closedLast }),
      ...(kind === "log" && { log: true }),
    }),
  };
}

function withMetadata(metadata: Contents["metadata"]): Pick<Uhi, "metadata"> {
  return Object.keys(metadata).length > 0 ? { metadata: { ...metadata } } : {};
}

function finiteList(name: string, numbers: Float64Array): number[] {
  const at = numbers.findIndex((number) => !Number.isFinite(number));
  if (at >= 0)
    fail("INVALID_ARGUMENT", `The histogram's ${name} ${at} is ${numbers[at]}, which JSON cannot hold.`);
  return Array.from(numbers);
}

function invalid(problem: string): never {
  return fail("INVALID_FILE", `This is not a UHI histogram that nearfield can read: ${problem}.`);
}

export function fromUhi(json: unknown): Contents {
  if (!isRecord(json)) refuse("A UHI histogram", "an object, as JSON.parse gives", json);
  if (json.uhi_schema !== 1) invalid(`uhi_schema is ${describe(json.uhi_schema)}, not 1`);
  const { axes: listed, storage, metadata } = json;
  if (!Array.isArray(listed) || listed.length < 1 || listed.length > 2 || !listed.every(isRecord))
    invalid("it must have one axis or two");
  if (!isRecord(storage) || !["int", "double", "weighted"].includes(storage.type as string))
    invalid(
      `its storage is ${describe(isRecord(storage) ? storage.type : storage)}, not int, double or weighted`,
    );
  const axes = listed.map(axisFromUhi);

  /** Flow cells that the file leaves out stay 0. */
  const flatten = (name: string): Float64Array => {
    const cells = new Float64Array(cellCount(axes));
    const visit = (item: unknown, depth: number, position: number, path: string): void => {
      if (depth === axes.length) {
        cells[position] = typeof item === "number" ? item : invalid(`${path} is ${describe(item)}`);
        return;
      }
      const [{ underflow, overflow }, { bins }] = [listed[depth], axes[depth]];
      const length = bins + (underflow ? 1 : 0) + (overflow ? 1 : 0);
      if (!Array.isArray(item) || item.length !== length) invalid(`${path} is not a list of ${length}`);
      const first = position * (bins + 2) + (underflow ? 0 : 1);
      for (const [n, inner] of item.entries()) visit(inner, depth + 1, first + n, `${path}[${n}]`);
    };
    visit(storage[name], 0, 0, name);
    return cells;
  };
  const variances = storage.type === "weighted" ? flatten("variances") : undefined;
  return { axes, values: flatten("values"), variances, metadata: isRecord(metadata) ? metadata : {} };
}

function axisFromUhi({ type, lower, upper, bins, edges, circular, metadata }: Record<string, unknown>): Axis {
  if (circular) invalid("it has a circular axis");
  if (type !== "regular" && type !== "variable")
    invalid(`an axis is ${describe(type)}, not regular or variable`);
  const { label, closedLast, log } = isRecord(metadata) ? metadata : ({} as Record<string, unknown>);
  const shared = { label: typeof label === "string" ? label : "", closedLast: closedLast === true };
  if (type === "regular")
    return new Axis({ ...shared, bins: bins as number, range: [lower as number, upper as number] });
  const axis = new Axis({ ...shared, edges: edges as number[] });
  const given = axis.edges;
  if (log !== true || given[0] <= 0) return axis;
  const even = new Axis({ ...shared, bins: axis.bins, range: [given[0], given[axis.bins]], log });
  return even.edges.every((edge, n) => edge === given[n]) ? even : axis;
}
