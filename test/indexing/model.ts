// A plain in-memory model of NumPy's selections, and random chains of them.
import fc from "fast-check";
import { mask, slice } from "nearfield/zarr";

const size = (shape) => shape.reduce((a, b) => a * b, 1);
const range = (count) => Array.from({ length: count }, (_, n) => n);

export function positionsIn(shape) {
  return shape.reduce((all, extent) => all.flatMap((start) => range(extent).map((n) => [...start, n])), [[]]);
}

/** A model is a shape and, for each of its positions in C order, the cell of the whole array that it shows. */
export const wholeOf = (shape) => ({ shape, cells: range(size(shape)) });

function pick(model, shape, sourceOf) {
  const flat = (position) => position.reduce((sum, index, axis) => sum * model.shape[axis] + index, 0);
  return { shape, cells: positionsIn(shape).map((position) => model.cells[flat(sourceOf(position))]) };
}

/** Python's `range(length)[start:stop:step]`, by filtering. */
function sliced(length, start, stop, step) {
  const wrap = (bound) => (bound < 0 ? bound + length : bound);
  const kept =
    step > 0
      ? range(length).filter((n) => (start === null || n >= wrap(start)) && (stop === null || n < wrap(stop)))
      : range(length)
          .reverse()
          .filter((n) => (start === null || n <= wrap(start)) && (stop === null || n > wrap(stop)));
  return kept.filter((_, n) => n % Math.abs(step) === 0);
}

function randomSlice(random, length) {
  const bound = () => (random(3) > 0 ? null : random(2 * length + 5) - length - 2);
  const parts = [bound(), bound(), [1, 1, 1, -1, 2, -2, 3, 7][random(8)]];
  return {
    term: random(2) ? slice(...parts) : parts.map((part) => part ?? "").join(":"),
    indices: sliced(length, ...parts),
  };
}

function orthogonal(random, model, method) {
  const chosen = model.shape.map((length) => {
    const kind = length === 0 ? 0 : random(method === "view" ? 4 : 6);
    if (kind < 3) return randomSlice(random, length);
    const indices = range(kind === 3 ? 1 : 1 + random(5)).map(() => random(length));
    const spelt = indices.map((index) => index - length * random(2));
    if (kind < 5) return { term: kind === 3 ? spelt[0] : spelt, indices, drops: kind === 3 };
    return {
      term: range(length).map((n) => indices.includes(n)),
      indices: range(length).filter((n) => indices.includes(n)),
    };
  });
  const cut = pick(
    model,
    chosen.map(({ indices }) => indices.length),
    (position) => position.map((n, axis) => chosen[axis].indices[n]),
  );
  if (method === "view" && chosen.length < 4 && random(4) === 0)
    chosen.splice(random(chosen.length + 1), 0, { term: "newaxis", indices: [0] });
  const shape = chosen.filter(({ drops }) => !drops).map(({ indices }) => indices.length);
  return { method, argument: chosen.map(({ term }) => term), model: { shape, cells: cut.cells } };
}

function vectorised(random, model) {
  const listed = range(model.shape.length).filter((axis) => model.shape[axis] > 0 && random(2));
  if (listed.length === 0) return orthogonal(random, model, "view");
  const [rows, columns] = [1 + random(3), 1 + random(3)];
  const tables = listed.map((axis, n) => {
    const shape = n === 0 ? [rows, columns] : [[rows, 1], [columns], [rows, columns]][random(3)];
    return { shape, data: Int32Array.from(range(size(shape)), () => random(model.shape[axis])) };
  });
  const entry = ({ shape, data }, row, column) =>
    data[shape.length === 1 ? column : row * shape[1] + (shape[1] === 1 ? 0 : column)];
  const others = range(model.shape.length).filter((axis) => !listed.includes(axis));
  const place = listed.at(-1) - listed[0] === listed.length - 1 ? listed[0] : 0;
  const result = pick(
    model,
    others.map((axis) => model.shape[axis]).toSpliced(place, 0, rows, columns),
    (position) =>
      model.shape.map((_, axis) =>
        listed.includes(axis)
          ? entry(tables[listed.indexOf(axis)], position[place], position[place + 1])
          : position.toSpliced(place, 2)[others.indexOf(axis)],
      ),
  );
  return {
    method: "vindex",
    argument: model.shape.map((_, axis) => tables[listed.indexOf(axis)] ?? null),
    model: result,
  };
}

function masked(random, { shape, cells }) {
  const data = Uint8Array.from(cells, () => random(2));
  const kept = cells.filter((_, n) => data[n]);
  return { method: "view", argument: mask({ data, shape }), model: { shape: [kept.length], cells: kept } };
}

function transposed(random, model) {
  const rest = range(model.shape.length);
  const order = model.shape.map(() => rest.splice(random(rest.length), 1)[0]);
  const result = pick(
    model,
    order.map((axis) => model.shape[axis]),
    (position) => order.map((_, axis) => position[order.indexOf(axis)]),
  );
  return { method: "transpose", argument: order, model: result };
}

/** A function that gives whole numbers below its argument, from numbers that fast-check can shrink. */
export const randoms = fc.array(fc.nat(9999), { minLength: 300, maxLength: 300 }).map((numbers) => {
  let next = 0;
  return (limit) => numbers[next++ % numbers.length] % limit;
});

/** One to four steps, and the model of their result. */
export function randomChain(random, shape) {
  let model = wholeOf(shape);
  const steps = range(1 + random(4)).map(() => {
    const kind = model.shape.length === 0 || model.shape.length > 4 ? 0 : random(8);
    const step =
      kind < 5
        ? orthogonal(random, model, kind < 3 ? "view" : "oindex")
        : [vectorised, masked, transposed][kind - 5](random, model);
    model = step.model;
    return step;
  });
  return {
    model,
    select: (array) => steps.reduce((view, { method, argument }) => view[method](argument), array),
    steps,
  };
}

/** A value that broadcasts to the model, and the whole array once it is written. */
export function randomWrite(random, model, before) {
  const shape = model.shape.slice(random(model.shape.length + 1)).map((extent) => (random(4) ? extent : 1));
  const data = before.constructor.from(range(size(shape)), () => random(100));
  const after = before.slice();
  positionsIn(model.shape).forEach((position, n) => {
    const own = position.slice(position.length - shape.length);
    after[model.cells[n]] =
      data[own.reduce((sum, index, axis) => sum * shape[axis] + (shape[axis] === 1 ? 0 : index), 0)];
  });
  return { value: { data, shape }, after };
}
