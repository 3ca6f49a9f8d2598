// The two clouds of an alignment on the device: a fixed surface, and points that move over it.

import { ceilDiv, times } from "../../core/numbers.ts";
import type { Call } from "../../engine/arrays/call.ts";
import { f } from "../../engine/language/functions.ts";
import { run, typed } from "../../engine/memory/launch.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import { inspectResident, readResident } from "../../engine/memory/transfer.ts";
import { Clouds } from "../../knn/kernels/layout.ts";
import { cloudArguments } from "../../knn/packed.ts";
import { movedPoint, SUMS, sumPairs } from "../kernels/pairs.ts";
import { PLANE } from "../kernels/planes.ts";
import type { Coordinates, Measured } from "../lengths.ts";
import type { Motion } from "../motion.ts";
import { allocateNearest, fell, findNearest, type Nearest, plant, type Tree } from "../neighbours.ts";
import { fitPlanes, USUAL_NEIGHBOURS } from "../planes.ts";
import { evenRows, takeCoordinates } from "../rows.ts";
import type { Sums } from "./equations.ts";

/** What is typical of a cloud's neighbourhoods. All are NaN if none has a plane. */
export interface Texture {
  /** How far a point's neighbours lie from their middle: about 1.6 times the distance between points. */
  readonly spread: number;
  /** How far they lie from their plane. */
  readonly thickness: number;
  /** Up to a half where they cover an area, and 0 along a line. */
  readonly breadth: number;
  /** Of the smoother parts. */
  readonly curvature: number;
}

export interface Placed {
  readonly tree: Tree;
  /** By row. */
  readonly points: Resident;
}

export interface Surface extends Placed {
  readonly planes: Resident;
  /** Of the points that have the planes, which may be fewer. */
  readonly planeTree: Tree;
}

export interface Weighing {
  readonly toPlanes: boolean;
  readonly centre: readonly number[];
  readonly tolerance: number;
  readonly roughness: number;
}

const TEXTURE_SAMPLE = 2048;

/** The pairs are added up in at most so many blocks. */
const BLOCKS = 512;

export async function place(call: Call, cloud: Coordinates): Promise<Placed> {
  const tree = await plant(call, cloud);
  return { tree, points: await call.upload(call.accept("the cloud", cloud), tree.space.dtype) };
}

export async function textureOf(
  call: Call,
  cloud: Coordinates,
  tree: Tree,
  rounding: Measured["rounding"],
): Promise<Texture> {
  const sample = await plant(call, takeCoordinates(cloud, evenRows(cloud.shape[0], TEXTURE_SAMPLE)));
  const planes = await fitPlanes(call, sample, tree, { wanted: PLANE.length, rounding });
  const values = (await readResident(call.backend, planes)) as Float32Array;
  const [curvatures, breadths, spreads] = (["curvature", "breadth", "spread"] as const).map((name) =>
    values.subarray(PLANE.indexOf(name) * sample.packed.size).subarray(0, sample.packed.size),
  );
  const quantile = (all: Float32Array, share: number): number => {
    const sorted = all.filter(Number.isFinite).sort();
    return sorted[Math.floor(share * sorted.length)] ?? Number.NaN;
  };
  return {
    spread: quantile(spreads, 0.5),
    thickness: quantile(
      spreads.map((spread, n) => spread * Math.sqrt(curvatures[n])),
      0.5,
    ),
    breadth: quantile(breadths, 0.5),
    curvature: quantile(curvatures, 0.25),
  };
}

/** Points that keep their order in their tree as they move, so that a packet's lanes stay neighbours. */
export class Mover {
  #motion: Motion = [];
  /** The nearest of the points that have planes, where those are others. */
  #borrowed: Nearest | undefined;

  private constructor(
    readonly call: Call,
    readonly moving: Placed,
    readonly nearest: Nearest,
    readonly sums: Resident,
  ) {}

  static async of(call: Call, moving: Placed): Promise<Mover> {
    const sums = await call.allocate([BLOCKS, SUMS.length], moving.tree.space.dtype);
    return new Mover(call, moving, await allocateNearest(call, moving.tree), sums);
  }

  /** Moves the points from where they first were, and pairs each with the nearest fixed one within `reach`. */
  async match(fixed: Tree, motion: Motion, reach: number): Promise<void> {
    const { tree, points } = this.moving;
    const { dtype } = tree.space;
    this.#motion = motion.slice(0, 12);
    await run(this.call, {
      name: "move points",
      dtype,
      inputs: { points, motion: typed(dtype, this.#motion) },
      outputs: { into: cloudArguments(tree.packed) },
      size: tree.count,
      cost: 4,
      body(k, { points, motion, into }) {
        const cloud = new Clouds(into, 3);
        k.items((slot) => {
          const point = movedPoint(points, f`index(${cloud.rows.load(slot)})`, motion);
          for (const [axis, value] of point.entries()) cloud.points.store(cloud.at(axis, slot), value);
        });
      },
    });
    await findNearest(this.call, tree, fixed, reach, this.nearest);
  }

  /** As `match`, and finds each point's plane too. A mover serves one surface. */
  async matchSurface({ tree, planeTree }: Surface, motion: Motion, reach: number): Promise<void> {
    await this.match(tree, motion, reach);
    if (planeTree === tree) return;
    this.#borrowed ??= await allocateNearest(this.call, this.moving.tree);
    await findNearest(this.call, this.moving.tree, planeTree, reach, this.#borrowed);
  }

  /** What `SUMS` lists, over the pairs of the last match, for one small patch after its neighbour. */
  async sum(surface: Surface, { toPlanes, centre, tolerance, roughness }: Weighing): Promise<Sums[]> {
    const { call, sums } = this;
    const { packed, space, count } = this.moving.tree;
    const [{ dtype }, blockSize] = [space, ceilDiv(count, BLOCKS)];
    await run(call, {
      name: "sum pairs",
      key: `${toPlanes}`,
      dtype,
      lanes: 1,
      inputs: {
        moving: this.moving.points,
        rows: packed.rows,
        count,
        blockSize,
        nearest: this.nearest.indices,
        fixed: surface.points,
        planes: surface.planes,
        nearestPlane: (this.#borrowed ?? this.nearest).indices,
        planeCount: surface.planeTree.packed.size,
        motion: typed(dtype, this.#motion),
        centre: typed(dtype, centre),
        tolerance: typed(dtype, tolerance),
        roughness: typed(dtype, roughness),
        neighbours: typed(dtype, USUAL_NEIGHBOURS),
      },
      outputs: { sums },
      size: BLOCKS,
      cost: 40 * blockSize,
      body: (k, args) => sumPairs(k, toPlanes, args),
    });
    const blocks = (await readResident(call.backend, sums)) as Sums;
    return times(BLOCKS, (n) => blocks.subarray(n * SUMS.length, (n + 1) * SUMS.length));
  }

  /** The pairs of the last match, and the root of the mean square of their distances. */
  tally(): Promise<{ pairs: number; rmse: number }> {
    return inspectResident(this.call.backend, this.nearest.distances, (values) => {
      const distances = values as Float64Array;
      let [pairs, squares] = [0, 0];
      for (let row = 0; row < distances.length; row++) {
        if (distances[row] === Infinity) continue;
        pairs++;
        squares += distances[row] ** 2;
      }
      return { pairs, rmse: Math.sqrt(squares / pairs) };
    });
  }

  release(): void {
    fell(this.call, this.moving.tree);
    const found = [this.nearest, this.#borrowed].flatMap((each) =>
      each ? [each.indices, each.distances] : [],
    );
    for (const array of [this.moving.points, this.sums, ...found]) this.call.drop(array);
  }
}
