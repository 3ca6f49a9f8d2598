// Runs the passes of a point format over several chunks at once, a chunk to a core.

import { isShared } from "../../../core/bytes.ts";
import type { CpuBuffer } from "../../../engine/devices/cpu/memory.ts";
import { type Launcher, launcher } from "../../../engine/memory/launch.ts";
import type { Resident } from "../../../engine/memory/storage.ts";
import { uploadData } from "../../../engine/memory/transfer.ts";
import type { Workspace } from "../../../engine/memory/workspace.ts";
import { valuesIn } from "../../on-cpu.ts";
import { Chunk } from "./chunk.ts";
import { MOST_BYTES } from "./coder.ts";
import { OVERREAD } from "./decoder.ts";
import { colorPass, extraPass, wavePass } from "./further-layers.ts";
import { layeredPass } from "./layered.ts";
import { mixedPass } from "./mixed.ts";
import { type Direction, LANES, LiveModels } from "./models.ts";
import type { Pass } from "./pass.ts";
import { isLayered, placesOf, type Settings } from "./settings.ts";

/** The memory of one round of chunks. `ChunkArrays` says what each holds. */
export type Round = Record<"records" | "packed" | "starts" | "bounds" | "faults", Resident>;

/** The most that a round has. */
export interface RoundSize {
  readonly chunks: number;
  readonly recordBytes: number;
  readonly packedBytes: number;
}

/** Roughly the nanoseconds that a point takes. */
export const POINT_COST = 150;
const ROUND = { chunksEach: 2, leastBytes: 2 ** 21, mostBytes: 2 ** 26 };

export function passesOf(direction: Direction, settings: Settings): Pass[] {
  const places = placesOf(settings);
  if (!isLayered(settings)) return [mixedPass(direction, places)];
  const passes: Pass[] = [layeredPass(direction)];
  const from = (at: number) => ({ at, heedsChannels: Number(settings.heedsChannels) });
  if (places.color) passes.push(colorPass(direction, from(places.color), 6));
  if (places.infrared) passes.push(colorPass(direction, from(places.infrared), 2));
  if (places.wave) passes.push(wavePass(direction, from(places.wave)));
  if (places.extraBytes) passes.push(extraPass(direction, from(places.extra), places.extraBytes));
  return passes;
}

export class Codec {
  readonly layers: number;
  #launchers: Promise<Launcher<Round>[]> | undefined;

  /** A decoder leaves out the layers from `wantedLayers` on. */
  constructor(
    readonly workspace: Workspace,
    readonly passes: readonly Pass[],
    readonly stride: number,
    readonly wantedLayers = 2 ** 20,
  ) {
    this.layers = passes.reduce((sum, { layers }) => sum + layers, 0);
  }

  /** Of the layers of a chunk of so many points. */
  mostBytes(points: number): number {
    return this.passes.reduce((sum, pass) => sum + mostBytesOf(pass, points), 0);
  }

  async newRound({ chunks, recordBytes, packedBytes }: RoundSize): Promise<Round> {
    const { workspace } = this;
    return {
      records: await workspace.allocate([recordBytes], "uint8"),
      packed: await workspace.allocate([packedBytes + OVERREAD], "uint8"),
      starts: await workspace.allocate([chunks + 1], "int32"),
      bounds: await workspace.allocate([chunks * (this.layers + 1)], "int32"),
      faults: await workspace.allocate([chunks], "int32"),
    };
  }

  /** `points` is the most that any of the chunks has. */
  async run(round: Round, chunks: number, points: number): Promise<void> {
    this.workspace.backend.expect?.(chunks * points * POINT_COST);
    this.#launchers ??= this.#compile(round);
    const launches = (await this.#launchers).map((launch, n) => {
      const pass = this.passes[n];
      // For each byte that it may write, an encoder has a cell, and two for an entry of a list.
      const cells = pass.models.direction === "encode" ? 3 * mostBytesOf(pass, points + 1) : 0;
      const scratchBytes = 2 * (pass.channels * pass.models.length + cells);
      return launch({ size: chunks, cost: points * pass.cost + 1000, scratchBytes }, round);
    });
    await this.workspace.run(launches);
  }

  async #compile(round: Round): Promise<Launcher<Round>[]> {
    const { workspace, stride, layers, wantedLayers } = this;
    const launchers: Launcher<Round>[] = [];
    let firstLayer = 0;
    for (const pass of this.passes) {
      if (firstLayer >= wantedLayers) break;
      const { direction, length } = pass.models;
      const inputs = {
        ...{
          stride,
          layers,
          firstLayer,
          wantedLayers,
          length,
          cellsAt: pass.channels * length,
          numbers: pass.numbers,
        },
        initial: await uploadData(workspace, pass.models.initial()),
        table: await uploadData(workspace, pass.table ?? new Uint8Array(0)),
      };
      launchers.push(
        await launcher(workspace, {
          name: `${direction} LAZ ${pass.name}`,
          lanes: LANES,
          lasting: true,
          inputs,
          outputs: round,
          body(k, args) {
            const models = new LiveModels(k, direction, args.initial, args.length);
            k.items((index) => pass.code(new Chunk(models, args, index), args.numbers, args.table));
          },
        }),
      );
      firstLayer += pass.layers;
    }
    return launchers;
  }
}

/** Whether it has enough to keep every thread busy, or as much as it should hold. */
export function isRoundFull({ workspace }: Codec, chunks: number, bytes: number): boolean {
  return (
    bytes >= ROUND.mostBytes ||
    (chunks >= ROUND.chunksEach * workspace.backend.info.threads && bytes >= ROUND.leastBytes)
  );
}

function mostBytesOf({ pointBytes, layers }: Pass, points: number): number {
  return points * pointBytes + layers * MOST_BYTES.ending;
}

/** As `valuesIn`, but good until the round is used again. */
export function lastingBytesIn(array: Resident, length: number): Uint8Array {
  const bytes = valuesIn(array, "uint8").subarray(0, length);
  const mayMove = "grow" in (array.storage.buffer as CpuBuffer).home && !isShared(bytes.buffer);
  return mayMove ? bytes.slice() : bytes;
}
