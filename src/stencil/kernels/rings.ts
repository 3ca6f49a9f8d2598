// The planes that a tile keeps in scratch memory: two rings for each updated field, which even and odd steps take in
// turn, and one for each other field or index that the rule reads.
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { Operand } from "../../engine/language/values.ts";
import type { Layout } from "../grid.ts";
import type { Rule } from "../rule.ts";
import type { Tile } from "./tile.ts";

export function ringCount({ fields }: Layout, rule: Rule): number {
  return fields.length + rule.indexed.length + rule.updated;
}

/** The rings during one wave, when the newest plane is `front` and lies in `slot`. */
export class Rings {
  constructor(
    readonly tile: Tile,
    readonly front: Value,
    readonly slot: Value,
  ) {}

  /** Where plane `z` of a field begins, as it is after `level` steps. */
  field(field: number, level: Operand, z: Operand): Value {
    const { layout, rule } = this.tile.grid;
    const oddRings = layout.fields.length + rule.indexed.length;
    return this.#plane(field < rule.updated ? f`${field} + (${level} & 1) * ${oddRings}` : field, z);
  }

  /** Where plane `z` of a spatial axis's indices begins. */
  index(axis: number, z: Operand): Value {
    const { layout, rule } = this.tile.grid;
    return this.#plane(layout.fields.length + rule.indexed.indexOf(axis), z);
  }

  #plane(ring: Operand, z: Operand): Value {
    const { depth, planeSize } = this.tile.tiles;
    const slot = f`${this.slot} - ${this.front} + ${z}`;
    return f`(${ring} * ${depth} + (${slot} < 0 ? ${slot} + ${depth} : ${slot})) * ${planeSize}`;
  }
}
