// The cases of the Zarr benchmark, and the simulated field that they store.
import { times } from "../core/numbers.ts";

export interface ZarrCase {
  readonly name: string;
  /** The array is a square of float32, in square chunks. */
  readonly side: number;
  readonly chunk: number;
  readonly codec: "none" | "blosc-lz4" | "zstd";
  readonly where: "memory" | "files";
  readonly action: "read" | "views" | "points" | "write";
  /** The start, stop and step along each axis. Everything by default. */
  readonly box?: readonly (readonly [number, number, number])[];
}

const POINT_COUNT = 10_000;

/** What the three chained views come to. */
const CHAINED_BOX = [
  [100, 900, 2],
  [100, 900, 1],
] as const;

/** At the usual `side` of 8192, the large array has 256 MiB in chunks of 1 MiB. */
export function zarrCases(side: number): ZarrCase[] {
  const small = { side: 1000, codec: "none", where: "memory", action: "read" } as const;
  const tiny = { ...small, side: Math.min(side, 1000), chunk: 10 };
  const count = (Math.ceil(tiny.side / 10) ** 2).toLocaleString("en");
  const large = { side, chunk: Math.min(side, 512), codec: "zstd", where: "files", action: "read" } as const;
  return [
    {
      ...small,
      name: "small slice",
      chunk: 100,
      box: [
        [10, 20, 1],
        [10, 20, 1],
      ],
    },
    { ...tiny, name: `${count} tiny chunks, memory` },
    { ...tiny, name: `${count} tiny chunks, files`, where: "files" },
    { ...small, name: "eager read", chunk: 100, box: CHAINED_BOX },
    { ...small, name: "three chained views", chunk: 100, box: CHAINED_BOX, action: "views" },
    { ...large, name: "bulk read, raw", codec: "none" },
    { ...large, name: "bulk read, blosc-lz4", codec: "blosc-lz4" },
    { ...large, name: "bulk read, zstd" },
    { ...large, name: "10,000 scattered points", action: "points" },
    { ...large, name: "bulk write, zstd", action: "write" },
  ];
}

function randomNumbers(): () => number {
  let state = 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Smooth waves and noise, in steps of 1/256 as an instrument's readings would be. It compresses about twofold. */
export function simulatedField(side: number): Float32Array {
  const data = new Float32Array(side * side);
  const random = randomNumbers();
  const waves = Float64Array.from({ length: side }, (_, x) => Math.sin(x / 97));
  for (let y = 0, n = 0; y < side; y++)
    for (let x = 0; x < side; x++)
      data[n++] = Math.round(256 * (280 + 20 * waves[x] * waves[y] + random())) / 256;
  return data;
}

export function scatteredPoints(side: number): Int32Array[] {
  const random = randomNumbers();
  return times(2, () => Int32Array.from({ length: POINT_COUNT }, () => random() * side));
}

/** By plain loops. */
export function expectedOf({ side, action, box }: ZarrCase, field: Float32Array): Float32Array {
  if (action === "points") {
    const [rows, columns] = scatteredPoints(side);
    return Float32Array.from(rows, (row, n) => field[row * side + columns[n]]);
  }
  if (!box) return field;
  const [rows, columns] = box.map(([start, stop, step]) =>
    times(Math.ceil((stop - start) / step), (n) => start + n * step),
  );
  return Float32Array.from(rows.flatMap((row) => columns.map((column) => field[row * side + column])));
}
