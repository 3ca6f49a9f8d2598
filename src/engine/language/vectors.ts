// Operations across the lanes of a vector.
import { checkInteger } from "../../core/checks.ts";
import { times } from "../../core/numbers.ts";
import { isBool, maskTypeFor, type Value } from "./ir.ts";
import { bitwise, select } from "./operators.ts";
import { invalidKernel, recorder } from "./recorder.ts";
import { compare, constant, convert, firm, nonZero, type Operand, spread, toValue, unify } from "./values.ts";

export function splat(operand: Operand): Value {
  return spread(firm(toValue(operand)), recorder().lanes);
}

/** A vector from one scalar for each lane. */
export function pack(operands: readonly Operand[]): Value {
  const { lanes } = recorder();
  if (operands.length !== lanes) invalidKernel(`pack needs ${lanes} values, but got ${operands.length}.`);
  const scalars = unify(...operands).map((value) => spread(value, 1));
  return lanes === 1 ? scalars[0] : recorder().pure({ op: "pack" }, scalars[0].type, lanes, scalars);
}

/** 0, 1, 2, ... as int32. */
export function laneIndex(): Value {
  return pack(times(recorder().lanes, (lane) => constant(lane, "int32")));
}

export function laneOf(operand: Operand, lane: number): Value {
  const vector = toValue(operand);
  checkInteger("A lane", lane, 0, recorder().lanes - 1);
  if (vector.lanes === 1) return vector;
  if (vector.op === "splat" || vector.op === "pack") return vector.args[vector.op === "pack" ? lane : 0];
  if (isBool(vector.type)) return nonZero(bitwise("and", bitmask(vector), 2 ** lane));
  return recorder().pure({ op: "lane", lane }, vector.type, 1, [vector]);
}

/** Lane n of the result is lane `picks[n]` of `a` followed by `b`. */
export function shuffle(a: Operand, b: Operand, picks: readonly number[]): Value {
  const { lanes } = recorder();
  if (picks.length !== lanes) invalidKernel(`shuffle needs ${lanes} picks, but got ${picks.length}.`);
  for (const pick of picks) checkInteger("A shuffle's pick", pick, 0, 2 * lanes - 1);
  const sources = unify(a, b).map(splat);
  if (lanes === 1) return sources[picks[0]];
  return recorder().pure({ op: "shuffle", picks: [...picks] }, sources[0].type, lanes, sources);
}

/** The lanes where `mask` holds, in order, followed by zeros. */
export function compress(operand: Operand, mask: Operand): Value {
  const [vector] = unify(operand).map(splat);
  const { type, lanes } = vector;
  if (lanes === 1) return select(mask, vector, 0);
  const kept = convert(splat(nonZero(toValue(mask))), maskTypeFor(type, lanes));
  return recorder().pure({ op: "compress" }, type, lanes, [vector, kept]);
}

/** Combines the upper half of the lanes with the lower until one is left: the same order on every device. */
export function reduceLanes(operand: Operand, combine: (a: Value, b: Value) => Operand): Value {
  let vector = splat(operand);
  for (let half = vector.lanes / 2; half >= 1; half /= 2) {
    const picks = times(vector.lanes, (lane) => lane ^ half);
    vector = toValue(combine(vector, shuffle(vector, vector, picks)));
  }
  return laneOf(vector, 0);
}

/** A uint32 whose bit n is set when lane n is true. */
export function bitmask(operand: Operand): Value {
  const mask = splat(nonZero(toValue(operand)));
  return mask.lanes === 1 ? convert(mask, "uint32") : recorder().pure({ op: "bitmask" }, "uint32", 1, [mask]);
}

export function anyLane(operand: Operand): Value {
  const mask = nonZero(toValue(operand));
  return mask.lanes === 1 ? mask : nonZero(bitmask(mask));
}

export function allLanes(operand: Operand): Value {
  const mask = nonZero(toValue(operand));
  return mask.lanes === 1 ? mask : compare("eq", bitmask(mask), 2 ** mask.lanes - 1);
}
