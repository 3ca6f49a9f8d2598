// Random loads, stores, variables, branches and loops.
import { conversion, EXPRESSIONS, LANE_INDEX } from "./expressions.ts";
import { convert, isFloat, loadedAs, wrap } from "./numbers.ts";
import { formula, sequence } from "./program.ts";

/** Thrown by the model of an item whose course depends on a value that the manual leaves open. */
export const OPEN = Symbol("open");

function settled(lanes) {
  if (lanes.includes(undefined)) throw OPEN;
  return lanes;
}

const truthsOf = (value, item) => settled(value.model(item)).map((lane) => convert(lane, "bool"));

/** An integer brought below a count that depends on the number of lanes. */
function below(value, countFor) {
  return {
    record: (kernel) => formula("int32(uint32($0) % $1)", value.record(kernel), countFor(kernel.k.lanes)),
    model: (item) =>
      settled(value.model(item)).map((lane) => Number(wrap(lane, "uint32")) % countFor(item.lanes)),
  };
}

/** Each item has this many elements of each array to itself. An odd number makes neighbours share a GPU's words. */
export const regionFor = (lanes) => 2 * lanes + 3;

/** A position within the item's region. Its model is an index for each lane, or null for a lane that is left out. */
function position(scope, form = scope.among(["index", "span", "masked", "edge", "indices"])) {
  const given = scope.integer(form === "indices");
  const mask = form === "masked" ? scope.condition(true) : undefined;
  const room = { span: -1, masked: -1, edge: 1 }[form] ?? 0;
  const start = below(given, (lanes) => regionFor(lanes) + room * (lanes - 1));
  return {
    text: `${form} ${given.text}${mask ? ` where ${mask.text}` : ""}`,
    isVector: form !== "index",
    record(kernel, first) {
      const { k } = kernel;
      // At an edge the span sticks out of the region, and perhaps of the array, but only with lanes that are left out.
      const own = formula("$0 - $1", start.record(kernel), form === "edge" ? k.lanes - 1 : 0);
      const index = formula("$0 + $1", first, own);
      if (room === 0) return form === "index" ? index : k.splat(index);
      const inside = () => formula("$0 + $1 >= 0 && $0 + $1 < $2", own, k.laneIndex, regionFor(k.lanes));
      return k.span(index, form === "edge" ? inside() : mask?.record(kernel));
    },
    model(item) {
      const [starts, kept] = [start.model(item), mask && truthsOf(mask, item)];
      if (room === 0) return starts;
      const indices = item.each((lane) => starts[0] + lane - (form === "edge" ? item.lanes - 1 : 0));
      return indices.map((at, lane) =>
        kept?.[lane] === false || at < 0 || at >= regionFor(item.lanes) ? null : at,
      );
    },
  };
}

function load(scope, { name, dtype } = scope.among(scope.arrays), at = position(scope)) {
  return scope.define({
    text: `${name}.load(${at.text})`,
    type: loadedAs(dtype),
    isVector: at.isVector,
    record: (kernel) => kernel.arrays[name].load(at.record(kernel, kernel.firsts[name])),
    model: (item) =>
      at.model(item).map((index) => (index === null ? convert(0, dtype) : item.arrays[name][index])),
  });
}

const writable = (scope) => scope.arrays.filter(({ space }) => space !== "input");

/** A float must be converted before it is stored as an integer. */
function storable(scope, type, mayBeVector) {
  const value = scope.value(({ isVector }) => mayBeVector || !isVector);
  const converted = conversion(scope, value, type);
  return isFloat(value.type) && !isFloat(type) ? converted : { ...value, model: converted.model };
}

function store(scope) {
  const [{ name, dtype }, at] = [scope.among(writable(scope)), position(scope)];
  const [value, stream] = [storable(scope, loadedAs(dtype), at.isVector), scope.below(4) === 0];
  return {
    text: `${name}.store(${at.text}, ${value.text}${stream ? ", stream" : ""})`,
    record: (kernel) =>
      kernel.arrays[name].store(at.record(kernel, kernel.firsts[name]), value.record(kernel), { stream }),
    model(item) {
      const lanes = value.model(item);
      for (const [lane, index] of at.model(item).entries())
        if (index !== null) item.arrays[name][index] = convert(lanes[lane], dtype);
    },
  };
}

const ATOMICS = { add: (a, b) => a + b, and: (a, b) => a & b, or: (a, b) => a | b, exchange: (_, b) => b };

function atomic(scope) {
  const target = scope.arrays.find(({ space, dtype }) => space === "output" && dtype.endsWith("int32"));
  if (!target) return store(scope);
  const { name, dtype } = target;
  const [action, at, value] = [
    scope.among(Object.keys(ATOMICS)),
    position(scope, "index"),
    storable(scope, dtype, false),
  ];
  return scope.define({
    text: `${name}.atomic(${action}, ${at.text}, ${value.text})`,
    type: dtype,
    isVector: false,
    record: (kernel) =>
      kernel.arrays[name].atomic(action, at.record(kernel, kernel.firsts[name]), value.record(kernel)),
    model(item) {
      const [array, [index]] = [item.arrays[name], at.model(item)];
      const [old, operand] = settled([array[index], value.model(item)[0]]);
      array[index] = wrap(ATOMICS[action](old, operand), dtype);
      return item.splat(old);
    },
  });
}

/** Whole vectors and a masked tail, from an input to another array. */
function copy(scope) {
  const [from, to] = [
    scope.among(scope.arrays.filter(({ space }) => space === "input")),
    scope.among(writable(scope)),
  ];
  const [given, unroll, type] = [scope.integer(false), 1 + scope.below(2), loadedAs(to.dtype)];
  const count = below(given, (lanes) => regionFor(lanes) + 1);
  return {
    text: `copy ${given.text} of ${from.name} to ${to.name}, unroll ${unroll}`,
    record(kernel) {
      const { k, arrays, firsts } = kernel;
      const move = (at) =>
        arrays[to.name].store(
          at.plus(firsts[to.name]),
          formula(`${type}($0)`, arrays[from.name].load(at.plus(firsts[from.name]))),
        );
      k.forVectors(0, count.record(kernel), move, { unroll });
    },
    model(item) {
      for (const [n, value] of item.arrays[from.name].slice(0, count.model(item)[0]).entries())
        item.arrays[to.name][n] = convert(item.converted(convert(value, type), value), to.dtype);
    },
  };
}

function declare(scope) {
  const initial = scope.value();
  const variable = { ...initial, name: `x${scope.all.length}_${scope.variables.length}` };
  scope.variables.push(variable);
  return {
    text: `let ${variable.name} = ${initial.text}`,
    record(kernel) {
      const [{ k }, value] = [kernel, initial.record(kernel)];
      kernel.variables[variable.name] = k.variable(initial.isVector ? k.splat(value) : value);
    },
    model(item) {
      item.variables[variable.name] = initial.model(item);
    },
  };
}

function assign(scope) {
  const { name, type, isVector } = scope.among(scope.variables);
  const value = type === "bool" ? scope.condition(isVector) : storable(scope, type, isVector);
  return {
    text: `${name} = ${value.text}`,
    record: (kernel) => kernel.variables[name].set(value.record(kernel)),
    model(item) {
      item.variables[name] = value.model(item).map((lane) => convert(lane, type));
    },
  };
}

function recall(scope) {
  const { name, type, isVector } = scope.among(scope.variables);
  const [record, model] = [(kernel) => kernel.variables[name].get(), (item) => item.variables[name]];
  return scope.define({ text: name, type, isVector, record, model });
}

const braced = ({ text }) => `{\n${text.replace(/^/gm, "  ")}\n}`;

function branch(scope, step) {
  const test = scope.condition(false);
  const [yes, no] = [step.yes, step.no].map((steps) => scope.nested(() => block(scope, steps)));
  return {
    text: `if (${test.text}) ${braced(yes)} else ${braced(no)}`,
    record: (kernel) =>
      kernel.k.if(
        test.record(kernel),
        () => yes.record(kernel),
        () => no.record(kernel),
      ),
    model: (item) => (truthsOf(test, item)[0] ? yes : no).model(item),
  };
}

function loop(scope, { yes = [], no = [] }) {
  const [given, start, step] = [scope.integer(false), scope.below(3) - 1, 1 + scope.below(2)];
  const end = below(given, () => 5);
  const [record, model] = [
    (kernel) => formula("int32($0)", kernel.counter),
    (item) => item.splat(BigInt(item.counter)),
  ];
  const counter = { text: "the counter", type: "int32", isVector: false, record, model };
  const body = scope.nested(() => sequence([scope.define(counter), block(scope, [...yes, ...no])]), true);
  return {
    text: `for (from ${start} to ${given.text} % 5 by ${step}) ${braced(body)}`,
    record: (kernel) =>
      kernel.k.for(start, end.record(kernel), (counter) => body.record({ ...kernel, counter }), { step }),
    model(item) {
      for (let n = start; n < end.model(item)[0] && !item.isLeaving; n += step) {
        item.counter = n;
        body.model(item);
      }
      item.isLeaving = false;
    },
  };
}

function leave(scope) {
  if (!scope.isInLoop) return assign(scope);
  const test = scope.condition(false);
  return {
    text: `if (${test.text}) break`,
    record: (kernel) => kernel.k.if(test.record(kernel), () => kernel.k.break()),
    model(item) {
      [item.isLeaving] = truthsOf(test, item);
    },
  };
}

const KINDS = [
  ...EXPRESSIONS.map(([make, weight]) => [(scope) => scope.define(make(scope)), weight]),
  [(scope) => load(scope), 8],
  [store, 5],
  [atomic, 1],
  [copy, 1],
  [declare, 1],
  [assign, 4],
  [recall, 4],
  [branch, 2],
  [loop, 2],
  [leave, 2],
].flatMap(([make, weight]) => new Array(weight).fill(make));

function block(scope, steps = []) {
  return sequence(
    steps.map((step) => {
      scope.begin(step.choices);
      return scope.among(KINDS)(scope, step);
    }),
  );
}

/** Every program opens with scalars, vectors and variables of the kinds that its steps may ask for. */
export function bodyOf(scope, steps) {
  const [record, model] = [
    (kernel) => formula("int32($0)", kernel.index),
    (item) => item.splat(BigInt(item.index)),
  ];
  scope.begin([0, 0, 0, 0, 0, 0, 0, 0]);
  const opening = [
    scope.define({ text: "the item", type: "int32", isVector: false, record, model }),
    scope.define(LANE_INDEX),
  ];
  const places = [position(scope, "index"), position(scope, "span")];
  for (const input of scope.arrays.filter(({ space }) => space === "input"))
    for (const at of places) opening.push(load(scope, input, at), declare(scope));
  return sequence([...opening, block(scope, steps)]);
}
