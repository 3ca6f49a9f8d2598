// Random expressions. In the model every value is a list of lanes, and a scalar's are all alike.
import { convert, isFloat, isInteger, promote, SPECIAL_FLOATS, SPECIAL_INTEGERS, wrap } from "./numbers.ts";
import { OPERATIONS } from "./operations.ts";
import { formula } from "./program.ts";

export const show = (value) => (Object.is(value, -0) ? "-0" : `${value}`);
const isKnown = (lane) => lane !== undefined;

/** An expression of `f`, whose model takes each operand's lanes. */
function written(text, operands, type, model, isVector = operands.some((each) => each.isVector)) {
  return {
    text: text.replace(/\$(\d)/g, (_, n) => operands[n].text),
    type,
    isVector,
    record: (kernel) => formula(text, ...operands.map(({ record }) => record(kernel))),
    model: (item) => model(item, ...operands.map((each) => each.model(item))),
  };
}

/** A plain number takes the type of what it meets. */
function plainNumber(number) {
  return { text: show(number), number, record: () => number, model: (item) => item.splat(number) };
}

function commonType(scope, operands) {
  const type = promote(operands.map((each) => each.type));
  const hasFraction = operands.some(({ number }) => number !== undefined && !Number.isInteger(number));
  return hasFraction && !isFloat(type) ? scope.real : type;
}

function operandAs(type, { number }, lane) {
  return number !== undefined && isInteger(type) ? wrap(BigInt(number), type) : convert(lane, type);
}

const SUITS = {
  float: ({ type }) => isFloat(type),
  integer: ({ type }) => isInteger(type),
  shift: ({ type }) => isInteger(type),
  bits: ({ type }) => type !== "bool",
};

/** The other operand has the same type, or another, or is a plain number. */
function partnerOf(scope, first, kind) {
  const way = scope.below(4);
  if (way < 2) return scope.value(({ type }) => type === first.type);
  if (way === 2) return scope.value(kind === "float" ? undefined : SUITS[kind]);
  const numbers = scope.below(2) ? SPECIAL_FLOATS : [0, 1, -1, 2, 3, 7, -5, 0.25, 32];
  return plainNumber(
    scope.among(SUITS[kind] && kind !== "float" ? numbers.filter(Number.isInteger) : numbers),
  );
}

export function operation(scope, [text, kind, model, resultOf = (same) => same] = scope.among(OPERATIONS)) {
  const operands = [kind === "bool" ? scope.condition(true) : scope.value(SUITS[kind])];
  if (text.includes("$1")) operands.push(partnerOf(scope, operands[0], kind));
  if (scope.below(3) === 0) operands.reverse();
  const type = kind === "bool" ? kind : commonType(scope, kind === "shift" ? [operands[0]] : operands);
  return written(text, operands, resultOf(type), (item, ...values) =>
    item.each((lane) => {
      const args = operands.map((operand, n) =>
        item.converted(operandAs(type, operand, values[n][lane]), values[n][lane]),
      );
      return args.every(isKnown) ? item.result(text, args, model(...args, type), resultOf(type)) : undefined;
    }),
  );
}

function conditional(scope) {
  const [test, first] = [scope.condition(true), scope.value()];
  const sides = [first, partnerOf(scope, first, "number")];
  if (scope.below(2)) sides.reverse();
  const type = sides.every((side) => side.type === "bool") ? "bool" : commonType(scope, sides);
  return written("$0 ? $1 : $2", [test, ...sides], type, (item, tests, ...values) =>
    tests.map((holds, lane) => {
      const side = convert(holds, "bool") ? 0 : 1;
      const given = values[side][lane];
      return isKnown(holds) ? item.converted(operandAs(type, sides[side], given), given) : undefined;
    }),
  );
}

export function conversion(scope, value = scope.value(), type = scope.among(scope.types)) {
  return written(`${type}($0)`, [value], type, (item, lanes) =>
    lanes.map((lane) => item.converted(convert(lane, type), lane)),
  );
}

/** The builder folds these, so they take other paths than data does. */
function constant(scope) {
  const type = scope.among(scope.types);
  const number = scope.among(isFloat(type) && scope.below(4) ? SPECIAL_FLOATS : SPECIAL_INTEGERS);
  const given = typeof number === "bigint" ? wrap(number, "int64") : number;
  return written(`${type}($0)`, [{ ...plainNumber(given), isVector: false }], type, (item) =>
    item.splat(item.converted(convert(given, type), given)),
  );
}

/** An operation across lanes, which is open if any of them is. */
function across(text, operands, type, isVector, record, model) {
  return {
    text: `${text}(${operands.map((each) => each.text).join(", ")})`,
    type,
    isVector,
    record: (kernel) => record(kernel.k, ...operands.map((each) => each.record(kernel))),
    model(item) {
      const values = operands.map((each) => each.model(item));
      const result = values.flat().every(isKnown) ? model(item, ...values) : undefined;
      return Array.isArray(result) ? result : item.splat(result);
    },
  };
}

const truths = (lanes) => lanes.map((lane) => convert(lane, "bool"));
const vectorOfNumbers = (scope) => scope.value(({ type, isVector }) => type !== "bool" && isVector);

function ofMask(scope) {
  const [name, type, model] = scope.among([
    ["any", "bool", (lanes) => lanes.includes(true)],
    ["all", "bool", (lanes) => !lanes.includes(false)],
    [
      "bitmask",
      "uint32",
      (lanes) => lanes.reduce((bits, holds, n) => bits + (BigInt(holds) << BigInt(n)), 0n),
    ],
  ]);
  const record = (_, mask) => formula(`${name}($0)`, mask);
  return across(name, [scope.condition(true)], type, false, record, (_, lanes) => model(truths(lanes)));
}

function compress(scope) {
  const vector = vectorOfNumbers(scope);
  const record = (_, x, mask) => formula("compress($0, $1)", x, mask);
  return across(
    "compress",
    [vector, scope.condition(true)],
    vector.type,
    true,
    record,
    (item, lanes, mask) => {
      const kept = lanes.filter((_, lane) => truths(mask)[lane]);
      return item.each((lane) => kept[lane] ?? convert(0, vector.type));
    },
  );
}

function shuffle(scope) {
  const first = vectorOfNumbers(scope);
  const second = scope.value(({ type }) => type === first.type);
  const [start, step, twist] = [scope.below(64), scope.below(64), scope.below(3)];
  const picks = (lanes) =>
    Array.from({ length: lanes }, (_, n) => (start + step * n + ((twist * n * n) >> 1)) % (2 * lanes));
  return across(
    `shuffle[${start}, ${step}, ${twist}]`,
    [first, second],
    first.type,
    true,
    (k, a, b) => k.shuffle(a, b, picks(k.lanes)),
    (_, a, b) => picks(a.length).map((pick) => [...a, ...b][pick]),
  );
}

function lane(scope) {
  const [vector, n] = [scope.value(({ isVector }) => isVector), scope.below(32)];
  const record = (k, x) => k.lane(x, n % k.lanes);
  return across(`lane[${n}]`, [vector], vector.type, false, record, (_, lanes) => lanes[n % lanes.length]);
}

function pack(scope) {
  const first = scope.value(({ type, isVector }) => type !== "bool" && !isVector);
  const other = () => scope.value(({ type, isVector }) => type === first.type && !isVector);
  return across(
    "pack",
    [first, other(), other()],
    first.type,
    true,
    (k, ...scalars) => k.pack(Array.from({ length: k.lanes }, (_, n) => scalars[n % 3])),
    (item, ...scalars) => item.each((n) => scalars[n % 3][0]),
  );
}

function reduction(scope) {
  const vector = vectorOfNumbers(scope);
  const [text, , combine] = scope.among(OPERATIONS.filter(([text]) => /^(\$0 [-+*] |min|max)/.test(text)));
  const record = (k, x) => k.reduce(x, (a, b) => formula(text, a, b));
  const fold = (item, lanes) => {
    if (lanes.length === 1) return lanes[0];
    const pairs = lanes.slice(0, lanes.length / 2).map((a, n) => [a, lanes[n + lanes.length / 2]]);
    const halved = pairs.map((args) => item.result(text, args, combine(...args), vector.type));
    return halved.every((each) => isKnown(each) && !(each instanceof Object))
      ? fold(item, halved)
      : undefined;
  };
  return across(`reduce[${text}]`, [vector], vector.type, false, record, fold);
}

export const LANE_INDEX = across(
  "laneIndex",
  [],
  "int32",
  true,
  (k) => k.laneIndex,
  (item) => item.each(BigInt),
);

/** How often each kind is drawn. */
export const EXPRESSIONS = [
  [(scope) => operation(scope), 30],
  [(scope) => conversion(scope), 7],
  [conditional, 4],
  [constant, 3],
  [ofMask, 2],
  [compress, 1],
  [shuffle, 2],
  [lane, 2],
  [pack, 1],
  [reduction, 1],
];
