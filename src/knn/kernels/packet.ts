// Every search works on packets: as many queries as there are lanes, which meet each target together.

import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { forSetBits } from "../../engine/language/lanes.ts";
import { type Operand, toValue, type Variable } from "../../engine/language/values.ts";
import type { Declared, Typed } from "../../engine/memory/launch.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import { type Axes, type CloudArguments, Clouds } from "./layout.ts";
import { Metric, type MetricArguments, type Point, type SpaceSpec } from "./metric.ts";

export interface SceneSpec extends SpaceSpec {
  /** Which targets count, by their row beside the query's. */
  readonly pairs: "all" | "others" | "later";
}

export type SceneArguments = {
  readonly queries: CloudArguments;
  readonly targets: CloudArguments;
  readonly metric: MetricArguments;
  /** The launch's first packet, and the packets and the rows of each cloud. */
  readonly packets: readonly number[];
} & WalkArguments;

export type WalkArguments = {
  /** For a tree: how far from the packet's first lane another may lie and still go along. */
  readonly reach?: Typed;
  /** For the naive method: every measure. */
  readonly matrix?: Resident;
};

/** What all searches have. */
export class Scene {
  readonly axes: Axes;
  readonly metric: Metric;
  readonly queries: Clouds;
  readonly targets: Clouds;
  /** The type of rows in vectors, which is as wide as the coordinates so that their masks agree. */
  readonly rowType: "int32" | "int64";

  constructor(
    readonly k: Builder,
    readonly spec: SceneSpec,
    readonly given: Declared<SceneArguments>,
  ) {
    this.queries = new Clouds(given.queries, spec.fixedAxes);
    this.targets = new Clouds(given.targets, spec.fixedAxes);
    this.axes = this.targets.axes;
    this.metric = new Metric(k, spec, this.axes, given.metric);
    this.rowType = spec.dtype === "float64" ? "int64" : "int32";
  }

  /** Items are packets. In workgroups `body` stands in no branch, so it may hold barriers. */
  eachPacket(body: (packet: Packet) => void): void {
    const { k } = this;
    const [firstItem, perCloud, rowsPerCloud] = this.given.packets;
    const inGroups = k.schedule === "groups";
    // Members that only fill up a workgroup have no active lane, but must still read within the arrays.
    const visit = (local: Value): void => {
      const item = f`${firstItem} + ${inGroups ? f`min(${local}, ${k.end} - 1)` : local}`;
      const [cloud, place] = unravel(item, [this.queries.clouds, perCloud]);
      const count = f`${local} < ${k.end} ? ${this.queries.count(cloud)} : 0`;
      const slot = f`${place} * ${k.lanes}`;
      const hasSlot = !inGroups || f`${slot} < ${this.queries.slots}`;
      const [first, counted] = [slot, count].map((each) => f`${hasSlot} ? ${each} : 0`);
      body(new Packet(this, item, cloud, first, counted, f`${cloud} * ${rowsPerCloud}`));
    };
    if (inGroups) visit(k.begin);
    else k.items(visit);
  }
}

export class Packet {
  readonly point: Point;
  /** One bit for each lane that is being answered. */
  readonly active: Variable;
  readonly #first: Value;
  readonly #firstRow: Value;
  readonly #rows: Value;

  constructor(
    readonly scene: Scene,
    readonly item: Value,
    readonly cloud: Value,
    place: Value,
    count: Value,
    firstRow: Value,
  ) {
    const { k, queries, axes } = scene;
    const first = f`${queries.firstSlot(cloud)} + ${place}`;
    const load: Point = (axis) => queries.points.load(k.span(queries.at(axis, first)));
    const held = Array.from({ length: axes.fixed ?? 0 }, (_, axis) => load(axis));
    this.point = axes.fixed === undefined ? load : (axis) => held[axis as number];
    this.active = k.variable(f`bitmask(${k.laneIndex} < int32(${count} - ${place}))`);
    this.#first = first;
    this.#firstRow = firstRow;
    this.#rows = queries.rows.load(k.span(first));
  }

  /** The active lanes where `condition` holds. */
  lanesWhere(condition: Operand): Value {
    return f`bitmask(${condition}) & ${this.active}`;
  }

  /** Visits lanes one at a time, each with its query's row in the whole batch. */
  eachLane(lanes: Operand, body: (lane: Value, query: Value) => void): void {
    const { k, queries } = this.scene;
    const visit = (lane: Value): void =>
      body(lane, f`${this.#firstRow} + ${queries.rows.load(f`${this.#first} + ${lane}`)}`);
    if (k.lanes === 1) k.if(lanes, () => visit(f`index(0)`));
    else forSetBits(k, lanes, visit);
  }

  /** Whether the target in this row counts for each lane. */
  counts(row: Value): Value {
    const { pairs } = this.scene.spec;
    if (pairs === "all") return toValue(true);
    return pairs === "others" ? f`${row} != ${this.#rows}` : f`${row} > ${this.#rows}`;
  }
}

/** What a search keeps of the targets that it meets. A measure of Infinity stands for no target. */
export interface Collector {
  /** It prunes more as it fills, so each lane should meet its near targets first. */
  readonly tightens: boolean;
  /** Starts afresh on the active lanes. */
  begin(): void;
  /** What is compared in place of a measure, or of a node's bound. It must keep their order. */
  rank(measure: Value): Value;
  /** The lanes for which a target of this rank and row would matter. */
  wants(rank: Value, row: Value): Value;
  /** Between flushes come at most `LEAF` targets, in order of their rows. */
  note(rank: Value, row: Value, place: Value): void;
  flush(): void;
  /** Takes a node's points without meeting them if it can, and says whether it did. */
  takesWhole?(nearest: Value, farthest: Value, count: Value): Value;
  /** Writes the answers of the active lanes. */
  end(): void;
}
