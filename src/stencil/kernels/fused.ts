// Many steps in one trip through memory. Tiles overlap by a radius for each step, so they never wait for each other.
//
// A wavefront sweeps each tile. At every wave it loads one plane (a row, in 2-D), takes each step one plane further,
// every step a radius behind the one before, and writes the plane that has had them all. Only the planes between the
// first step and the last are kept, in rings that fit the cache: two for each updated field, which even and odd steps
// take in turn, and one for everything else that the rule reads.
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { convert, type Operand } from "../../language/values.ts";
import type { Layout } from "../grid.ts";
import type { Rule } from "../rule.ts";
import { type GridArguments, remembering } from "./arguments.ts";
import { Tile, TileArguments } from "./tile.ts";

export function ringCount({ fields }: Layout, rule: Rule): number {
  return fields.length + rule.updated + rule.indexed.length;
}

/** An item is a tile. */
export function stepsInTiles(grid: GridArguments, unroll: number, stream: boolean): void {
  const tiles = new TileArguments(grid);
  grid.k.items((item) => new Wavefront(new Tile(grid, tiles, item), unroll, stream).sweep());
}

class Wavefront {
  readonly #grid: GridArguments;
  readonly #tiles: TileArguments;
  readonly #radius: number;
  /** The plane that was loaded last, and its place in the rings. */
  #front!: { readonly z: Value; readonly slot: Value };

  constructor(
    readonly tile: Tile,
    readonly unroll: number,
    readonly stream: boolean,
  ) {
    this.#grid = tile.grid;
    this.#tiles = tile.tiles;
    this.#radius = tile.sweep < 0 ? 0 : tile.reaches[tile.sweep].radius;
  }

  sweep(): void {
    const { k } = this.#grid;
    const { steps, depth } = this.#tiles;
    const [start, end] = this.#valid(0);
    const core =
      this.tile.sweep < 0 ? { coreStart: start, coreEnd: end } : this.tile.reaches[this.tile.sweep];
    this.#fillOutsidePlanes();
    const slot = k.variable(0);
    k.for(start, f`${core.coreEnd} + ${steps} * ${this.#radius}`, (wave) => {
      this.#front = { z: wave, slot: slot.get() };
      k.if(f`${wave} < ${end}`, () => this.#load(wave));
      k.for(1, f`${steps} + 1`, (level) => {
        const z = f`${wave} - ${level} * ${this.#radius}`;
        const [first, last] = this.#valid(level);
        k.if(f`${z} >= ${first} && ${z} < ${last}`, () => this.#advance(z, level));
      });
      const finished = f`${wave} - ${steps} * ${this.#radius}`;
      k.if(f`${finished} >= ${core.coreStart}`, () => this.#write(finished));
      slot.set(f`${slot} + 1 == ${depth} ? 0 : ${slot} + 1`);
    });
  }

  #valid(level: Operand): [Value, Value] {
    return this.tile.sweep < 0
      ? [convert(0, "index"), convert(1, "index")]
      : this.tile.valid(this.tile.sweep, level);
  }

  /** The ring that holds a field after `level` steps. Fields are followed by indices, and those by the odd steps. */
  #ring(field: number, level: Operand): Operand {
    const { layout, rule } = this.#grid;
    return field < rule.updated
      ? f`${field} + (${level} & 1) * ${layout.fields.length + rule.indexed.length}`
      : field;
  }

  #plane(ring: Operand, z: Value, isOutside: Operand = false): Value {
    const { depth, planeSize } = this.#tiles;
    const behind = f`${this.#front.slot} - (${this.#front.z} - ${z})`;
    const slot = f`${isOutside} ? ${depth} : ${behind} < 0 ? ${behind} + ${depth} : ${behind}`;
    return f`(${ring} * (${depth} + 1) + ${slot}) * ${planeSize}`;
  }

  /** The plane at `offset` from `z`, with the sweep axis's boundary rules applied. */
  #neighbourPlane(ring: Operand, z: Value, offset: Operand): Value {
    const { sweep } = this.tile;
    if (sweep < 0 || this.#grid.layout.axes[sweep].low === "wrap")
      return this.#plane(ring, f`${z} + ${offset}`);
    const { index, isOutside } = this.#grid.neighbour(sweep, z, offset);
    return this.#plane(ring, index, isOutside);
  }

  /** Each ring has one more plane, which stands for all those past a `constant` side. */
  #fillOutsidePlanes(): void {
    const { k, layout, rule } = this.#grid;
    const { depth, planeSize, scratch } = this.#tiles;
    const axis = layout.axes[this.tile.sweep];
    if (axis?.low !== "constant" && axis?.high !== "constant") return;
    for (const field of layout.fields.keys()) {
      for (const level of field < rule.updated ? [0, 1] : [0]) {
        const plane = f`(${this.#ring(field, level)} * (${depth} + 1) + ${depth}) * ${planeSize}`;
        k.forVectors(plane, f`${plane} + ${planeSize}`, (span) =>
          scratch.store(span, this.#grid.outside(field)),
        );
      }
    }
  }

  #load(z: Value): void {
    const [{ tile }, grid] = [this, this.#grid];
    const { k, last, layout, rule } = grid;
    const { start, end } = tile.reaches[last];
    tile.forRows(z, "read", (unrolled) => {
      const row = unrolled.map((position, axis) => tile.wrapped(axis, position));
      const x = k.variable(start);
      k.while(
        () => f`${x} < ${end}`,
        () => {
          const from = tile.wrapped(last, x.get());
          const length = f`min(${end} - ${x}, ${grid.extents[last]} - ${from})`;
          const shift = f`${tile.offsetOf([...unrolled, x])} - ${from}`;
          const keep = (ring: number, span: Span, value: Value): void =>
            this.#tiles.scratch.store(
              span.plus(f`${this.#plane(ring, z)} + ${shift}`),
              convert(value, layout.dtype),
            );
          const copy = (span: Span): void => {
            for (const field of layout.fields.keys()) {
              this.#prefetchNext(field, row, span);
              keep(field, span, grid.load(field, grid.rowStart(field, row), span));
            }
            for (const [n, axis] of rule.indexed.entries())
              keep(layout.fields.length + n, span, grid.index(axis, row, span));
          };
          k.forVectors(from, f`${from} + ${length}`, copy, { unroll: this.unroll });
          x.set(f`${x} + ${length}`);
        },
      );
    });
    for (const field of layout.fields.keys()) tile.fillMargins(this.#plane(field, z), grid.outside(field));
  }

  /** Rows of a tile are too short for the processor's own prefetcher. */
  #prefetchNext(field: number, row: readonly Value[], span: Span): void {
    if (row.length === 0) return;
    const ahead = row.with(-1, f`${row[row.length - 1]} + ${Number(process.env.PF ?? 2)}`);
    this.#grid.sources[field].prefetch(f`${this.#grid.rowStart(field, ahead)} + ${span.start}`);
  }

  #advance(z: Value, level: Value): void {
    const [{ tile }, grid] = [this, this.#grid];
    const { k, layout, rule } = grid;
    const { scratch, lead } = this.#tiles;
    const before = f`${level} - 1`;
    const planes = grid.targets.map((_, field) =>
      [before, level].map((at) => this.#plane(this.#ring(field, at), z)),
    );

    // A plane is one flat run: the margins between its rows get values that nothing uses.
    const outer = tile.firstPlaneAxis;
    const [first, end] = outer === grid.last ? tile.valid(outer, 0) : tile.valid(outer, level);
    const aligned = outer === grid.last ? lead : f`${lead} + ${tile.reaches[grid.last].radius}`;
    const [from, to] = [first, end].map((position) => f`${aligned} + ${tile.offsetAlong(outer, position)}`);

    const update = (span: Span): void => {
      const at = remembering((field, given) => {
        const offsets = grid.spread(given);
        const plane = this.#neighbourPlane(this.#ring(field, before), z, offsets[tile.sweep] ?? 0);
        return scratch.load(span.plus(f`${plane} + ${tile.distance(offsets)}`));
      });
      const index = (axis: number): Value =>
        scratch.load(span.plus(this.#plane(layout.fields.length + rule.indexed.indexOf(axis), z)));
      const values = grid.update({
        at,
        index,
        step: convert(f`${grid.firstStep} + ${before}`, layout.dtype),
      });
      for (const [field, value] of values.entries()) scratch.store(span.plus(planes[field][1]), value);
    };
    const keep = (span: Span): void => {
      for (const [old, next] of planes) scratch.store(span.plus(next), scratch.load(span.plus(old)));
    };
    k.if(
      tile.sweep >= 0 && grid.isNear("fixed", tile.sweep, z),
      () => k.forVectors(from, to, keep, { whole: true }),
      () => k.forVectors(from, to, update, { whole: true, unroll: this.unroll }),
    );
    for (const [field, [old, next]] of planes.entries()) {
      tile.restoreFrozen(next, old);
      tile.fillMargins(next, grid.outside(field));
    }
  }

  #write(z: Value): void {
    const [{ tile, stream }, grid] = [this, this.#grid];
    const { k, last } = grid;
    const { coreStart, coreEnd } = tile.reaches[last];
    tile.forRows(z, "written", (row) => {
      const start = grid.rowStart(0, row);
      const copy = (span: Span): void => {
        for (const [field, target] of grid.targets.entries()) {
          const plane = this.#plane(this.#ring(field, this.#tiles.steps), z);
          const value = this.#tiles.scratch.load(span.plus(f`${plane} + ${tile.offsetOf([...row, 0])}`));
          target.store(span.plus(start), value, { stream });
        }
      };
      const aligned = f`min(${coreEnd}, ${coreStart} + (-(${start} + ${coreStart}) & ${k.lanes - 1}))`;
      k.if(f`${aligned} > ${coreStart}`, () =>
        copy(k.span(coreStart, f`${k.laneIndex} < int32(${aligned} - ${coreStart})`)),
      );
      k.forVectors(aligned, coreEnd, copy, { unroll: this.unroll });
    });
  }
}
