// Random formulas, each with a plain JavaScript function that says what it means. `null` is "no value".
// The numbers are small multiples of a quarter, so float32 is exact and ties are common.

export function randomFrom(seed) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  return { below, pick: (list) => list[below(list.length)] };
}

/** Events as objects, and the same as columns. The offsets of B start past 0, and `y` and `B_y` have nulls. */
export function randomEvents({ below }, count) {
  const quarter = () => (below(25) - 12) / 4;
  const maybe = () => (below(8) === 0 ? null : quarter());
  const length = (usual) => (below(200) === 0 ? 9 + below(8) : below(usual));
  const objects = (usual, y) =>
    Array.from({ length: length(usual) }, () => ({ x: quarter(), y: y(), n: below(5) - 1 }));
  const events = Array.from({ length: count }, () => ({
    x: quarter(),
    y: maybe(),
    w: 1 + below(7),
    A: objects(5, quarter),
    B: objects(3, maybe),
  }));
  const column = (values, Type) => ({
    content: Type.from(values, (value) => value ?? 0),
    ...(values.includes(null) && { valid: Uint8Array.from(values, (value) => Number(value !== null)) }),
  });
  const columns = {};
  for (const name of ["x", "y", "w"])
    columns[name] = column(
      events.map((event) => event[name]),
      name === "w" ? Uint16Array : Float32Array,
    );
  for (const [name, skipped] of [
    ["A", 0],
    ["B", 3],
  ]) {
    const offsets = new Int32Array(count + 1).fill(skipped);
    for (const [n, event] of events.entries()) offsets[n + 1] = offsets[n] + event[name].length;
    for (const field of ["x", "y", "n"]) {
      const values = [
        ...new Array(skipped).fill(99),
        ...events.flatMap((event) => event[name].map((each) => each[field])),
      ];
      columns[`${name}_${field}`] = { offsets, ...column(values, field === "n" ? Int8Array : Float32Array) };
    }
  }
  return { events, columns };
}

const strict =
  (compute) =>
  (...values) =>
    values.includes(null) ? null : compute(...values);
const total = (values) => values.reduce((a, b) => a + b, 0);
const complete = (reduce) => (items) => (items.includes(null) ? null : reduce(items));
const any = (items) => (items.some(Boolean) ? true : items.includes(null) ? null : false);
const not = strict((x) => !x);
const at = (items, index) => items[index] ?? null;
const indexOfBest = (sign) =>
  complete((keys) =>
    keys.length === 0 ? null : keys.indexOf(sign * Math.max(...keys.map((key) => sign * key))),
  );

function choose(items, size) {
  if (size === 0) return [[]];
  return items.flatMap((first, n) => choose(items.slice(n + 1), size - 1).map((rest) => [first, ...rest]));
}

/** Each maker gives `{ text, of(scope) }`. A scope is an event and the parameters of the functions around. */
export function formulaMakers({ below, pick }) {
  const join = (write, compute, ...parts) => ({
    text: write(...parts.map(({ text }) => text)),
    of: (scope) => compute(...parts.map((part) => part.of(scope))),
  });
  const named = (name) => ({ text: name, of: (scope) => scope[name] });
  const oneOf = (depth, leaves, branches) => pick(depth > 0 && below(6) > 0 ? branches : leaves)();

  /** `items.method((parameters) => body)`, where `compute` gets the items and the body's results. */
  const over = (method, items, body, compute, depth, locals) => {
    const names = Array.from({ length: items.size ?? 1 }, (_, n) => `p${locals.length + n}`);
    const inner = body(depth - 1, [...locals, ...names]);
    const within = (scope, item) => ({
      ...scope,
      ...Object.fromEntries(names.map((name, n) => [name, items.size ? item[n] : item])),
    });
    return {
      text: `${items.text}.${method}((${names}) => ${inner.text})`,
      size: items.size,
      of(scope) {
        const list = items.of(scope);
        return compute(
          list,
          list.map((item) => inner.of(within(scope, item))),
        );
      },
    };
  };
  const filtered = (items, depth, locals) =>
    over("filter", items, condition, (list, keep) => list.filter((_, n) => keep[n]), depth, locals);

  const objects = (depth, locals) =>
    oneOf(
      depth,
      [() => named("A"), () => named("B")],
      [
        () => named("A"),
        () => filtered(objects(depth - 1, locals), depth, locals),
        () =>
          join(
            (a, b) => `concat(${a}, ${b})`,
            (a, b) => [...a, ...b],
            objects(depth - 1, locals),
            objects(depth - 1, locals),
          ),
        () =>
          join(
            (a) => `${a}.sortBy(o => -o.x)`,
            (a) => a.toSorted((p, q) => q.x - p.x),
            objects(depth - 1, locals),
          ),
        () =>
          join(
            (a) => `${a}[${a}.x > 0]`,
            (a) => a.filter(({ x }) => x > 0),
            objects(depth - 1, locals),
          ),
      ],
    );

  const combinations = (depth, locals) => {
    const [size, items] = [locals.length === 0 && below(3) === 0 ? 3 : 2, objects(depth - 1, locals)];
    const product = (a, b) => a.flatMap((first) => b.map((second) => [first, second]));
    const all =
      size === 2 && below(3) === 0
        ? join((a, b) => `pairs(${a}, ${b})`, product, items, objects(depth - 1, locals))
        : join(
            (a) => `${size === 2 ? "pairs" : "triples"}(${a})`,
            (a) => choose(a, size),
            items,
          );
    return below(3) === 0 ? filtered({ ...all, size }, depth, locals) : { ...all, size };
  };
  const anyList = (depth, locals) =>
    (locals.length < 2 && below(3) === 0 ? combinations : objects)(depth - 1, locals);

  const object = (depth, locals) => {
    if (locals.length > 0 && (depth <= 0 || below(3) > 0)) return named(pick(locals));
    const [items, index, sign] = [anyList(depth, locals), below(4) - 1, pick([1, -1])];
    const best = (list, keys) => at(list, indexOfBest(sign)(keys));
    const found = pick(
      [
        () =>
          join(
            (a) => `${a}[${index}]`,
            (a) => a.at(index) ?? null,
            items,
          ),
        () =>
          join(
            (a, n) => `${a}[${n}.n]`,
            (a, n) => at(a, n?.n),
            items,
            depth > 0 ? object(depth - 1, locals) : { text: "A[0]", of: ({ A }) => A[0] },
          ),
        () => over(sign > 0 ? "maxBy" : "minBy", items, number, best, depth, locals),
      ].slice(0, depth > 0 ? 3 : 2),
    )();
    return items.size
      ? join(
          (a) => `${a}[1]`,
          strict((a) => a[1]),
          found,
        )
      : found;
  };

  const REDUCTIONS = {
    sum: complete(total),
    min: complete((values) => (values.length > 0 ? Math.min(...values) : null)),
    max: complete((values) => (values.length > 0 ? Math.max(...values) : null)),
    argmin: indexOfBest(-1),
    argmax: indexOfBest(1),
  };

  const number = (depth, locals) => {
    const [inner, constant, field] = [
      () => number(depth - 1, locals),
      below(9) / 4,
      pick(["x", "x", "y", "n"]),
    ];
    const fieldOf = () =>
      join(
        (a) => `${a}.${field}`,
        strict((a) => a[field]),
        object(depth - 1, locals),
      );
    const method = pick(Object.keys(REDUCTIONS));
    const leaves = [
      () => ({ text: `${constant}`, of: () => constant }),
      () => named(pick(["x", "y"])),
      fieldOf,
      fieldOf,
      fieldOf,
    ];
    return oneOf(depth, leaves, [
      fieldOf,
      () =>
        join(
          (a, b) => `(${a} + ${b})`,
          strict((a, b) => a + b),
          inner(),
          inner(),
        ),
      () =>
        join(
          (a, b) => `abs(2 * ${a} - ${b})`,
          strict((a, b) => Math.abs(2 * a - b)),
          inner(),
          inner(),
        ),
      () =>
        join(
          (a, b) => `(${a} ?? ${b})`,
          (a, b) => a ?? b,
          inner(),
          inner(),
        ),
      () =>
        join(
          (c, a, b) => `(${c} ? ${a} : ${b})`,
          (c, a, b) => (c === null ? null : c ? a : b),
          condition(depth - 1, locals),
          inner(),
          inner(),
        ),
      () =>
        join(
          (a) => `${a}.length`,
          (a) => a.length,
          anyList(depth, locals),
        ),
      () =>
        over("count", anyList(depth, locals), condition, (_, flags) => complete(total)(flags), depth, locals),
      // Twice, so that it is picked more often.
      ...new Array(2).fill(() =>
        over(
          method,
          anyList(depth, locals),
          number,
          (_, values) => REDUCTIONS[method](values),
          depth,
          locals,
        ),
      ),
    ]);
  };

  const COMPARISONS = { "<": (a, b) => a < b, ">=": (a, b) => a >= b, "!=": (a, b) => a !== b };

  const condition = (depth, locals) => {
    const [inner, operator] = [() => condition(depth - 1, locals), pick(Object.keys(COMPARISONS))];
    const compared = () =>
      join(
        (a, b) => `(${a} ${operator} ${b})`,
        strict(COMPARISONS[operator]),
        number(depth - 1, locals),
        number(0, locals),
      );
    return oneOf(
      depth,
      [compared],
      [
        compared,
        compared,
        () => join((a) => `!${a}`, not, inner()),
        () =>
          join(
            (a, b) => `(${a} || ${b})`,
            (a, b) => any([a, b]),
            inner(),
            inner(),
          ),
        () =>
          join(
            (a, b) => `(${a} && ${b})`,
            (a, b) => not(any([not(a), not(b)])),
            inner(),
            inner(),
          ),
        () =>
          join(
            (a, b) => `(${a} != ${b})`,
            strict((a, b) => a !== b),
            object(depth - 1, locals),
            object(depth - 1, locals),
          ),
        () => over("any", anyList(depth, locals), condition, (_, flags) => any(flags), depth, locals),
        () =>
          over(
            "all",
            anyList(depth, locals),
            condition,
            (_, flags) => not(any(flags.map(not))),
            depth,
            locals,
          ),
      ],
    );
  };

  const numbers = (depth) => over("map", anyList(depth, []), number, (_, values) => values, depth, []);
  return { number: (depth) => number(depth, []), condition: (depth) => condition(depth, []), numbers };
}
