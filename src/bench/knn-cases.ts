// The cases of the nearest-neighbour benchmark. Cases in one group are timed in turn.
import { times } from "../core/numbers.ts";
import type { HostArray } from "../core/source.ts";
import type { SearchMethod } from "../knn/method-names.ts";

export interface KnnCase {
  readonly name: string;
  /** `[N, P, D]` of the queries, and of the targets. */
  readonly shape: readonly [number, number, number];
  readonly k: number;
  /** Without it the queries and the targets are two clouds of standard-normal points. */
  readonly searchesItself?: "normal" | "identical" | HostArray<Float32Array>;
  /** Timed beside the default. */
  readonly methods?: readonly SearchMethod[];
  /** Squared distances between points that are on the device already, as PyTorch3D's benchmarks have them. */
  readonly resident?: boolean;
}

function plain(clouds: number, size: number, k: number, axes = 3): KnnCase {
  const name = `${clouds > 1 ? `${clouds} x ` : ""}${size}${axes === 3 ? "" : `, D ${axes}`}, K ${k}`;
  return { name, shape: [clouds, size, axes], k };
}

/** The trees are built in every call. */
export function mainCases(most: number): KnnCase[][] {
  const sizes = [256, 1024, 4096, 16_384, 65_536, 100_000, 1_000_000].filter((size) => size <= most);
  const itself = (kind: "normal" | "identical", k: number): KnnCase => ({
    ...plain(1, most, k),
    name: `${most} ${kind}, itself, K ${k}`,
    searchesItself: kind,
  });
  return [
    ...sizes.flatMap((size) => [[plain(1, size, 1)], [plain(1, size, 16)]]),
    ...[1, 16].map((k) => [itself("normal", k), itself("identical", k)]),
    [plain(32, 512, 24)],
    [plain(1, Math.min(most, 4096), 16, 64)],
  ];
}

/** PyTorch3D's three grids. */
export function gridCases(most: number): Record<"CPU" | "GPU" | "versions", KnnCase[][]> {
  const grid = (
    batches: number[],
    sizes: number[],
    counts: number[],
    methods: (size: number, k: number) => (SearchMethod | false)[],
  ): KnnCase[][] =>
    batches.flatMap((clouds) =>
      sizes
        .filter((size) => size <= most)
        .flatMap((size) =>
          counts.map((k) => [
            {
              ...plain(clouds, size, k),
              resident: true,
              methods: methods(size, k).filter((each) => each !== false),
            },
          ]),
        ),
    );
  return {
    CPU: grid([1, 2], [256, 512], [1, 2, 4], (_, k) => ["naive", k === 1 && "brute-nearest"]),
    GPU: grid([1, 2, 4], [1024, 4096, 16_384, 65_536], [1, 2, 4, 8, 16], (size) => [size <= 4096 && "naive"]),
    versions: grid([1, 2], [4096, 16_384], [1, 4, 16, 64], (_, k) => [
      "brute-generic",
      "brute-fixed-d",
      "brute-fixed-dk",
      k <= 32 && "brute-registers",
      "brute-tiled",
      k === 1 && "brute-nearest",
    ]),
  };
}

export function pointsOf({ shape, searchesItself }: KnnCase): HostArray<Float32Array>[] {
  if (typeof searchesItself === "object") return [searchesItself, searchesItself];
  let state = 0x9e3779b9;
  const uniform = (): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const clouds = times(searchesItself ? 1 : 2, () => ({
    data: new Float32Array(shape[0] * shape[1] * shape[2]).map(
      searchesItself === "identical" ? () => 1 : normal,
    ),
    shape,
  }));
  return [clouds[0], clouds[clouds.length - 1]];
}
