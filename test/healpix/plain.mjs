// Padding the plain way, by slicing faces and turning the slices. It shares nothing with the kernels.

/** A view of part of a face, which can be turned without being copied. */
class Slice {
  constructor(data, start, rows, columns, rowStep, columnStep) {
    Object.assign(this, { data, start, rows, columns, rowStep, columnStep });
  }

  part(top, left, rows, columns) {
    const { data, start, rowStep, columnStep } = this;
    return new Slice(data, start + top * rowStep + left * columnStep, rows, columns, rowStep, columnStep);
  }

  /** A quarter turn counter-clockwise, `count` times. */
  turned(count) {
    const { data, start, rows, columns, rowStep, columnStep } = this;
    if (count === 0) return this;
    return new Slice(data, start + (columns - 1) * columnStep, columns, rows, -columnStep, rowStep).turned(
      count - 1,
    );
  }

  at(row, column) {
    return this.start + row * this.rowStep + column * this.columnStep;
  }

  get(row, column) {
    return this.data[this.at(row, column)];
  }

  fill(from) {
    const { data, rows, columns, columnStep } = this;
    for (let row = 0; row < rows; row++) {
      const [to, first] = [this.at(row, 0), from.at(row, 0)];
      if (columnStep === 1 && from.columnStep === 1) data.set(from.data.subarray(first, first + columns), to);
      else
        for (let n = 0; n < columns; n++) data[to + n * columnStep] = from.data[first + n * from.columnStep];
    }
  }
}

/** The faces around a face, from its top left, each with its quarter turns. */
function surroundings(face) {
  const [N, E, S] = [0, 4, 8].map((first) => (step) => first + ((face + step + 4) % 4));
  if (face < 4) return [[N(2), 2], [N(1), 1], [N(1)], [N(-1), 3], [face], [E(1)], [N(-1)], [E(0)], [S(0)]];
  if (face < 8) return [null, [N(0)], [E(1)], [N(-1)], [face], [S(0)], [E(-1)], [S(-1)], null];
  return [[N(0)], [E(1)], [S(1)], [E(0)], [face], [S(1), 3], [S(-1)], [S(-1), 1], [S(2), 2]];
}

/** `gap` is a top-left corner, between the faces above and to the left. */
function fillGap(gap, above, left, mean) {
  const [p, n] = [gap.rows, above.rows];
  for (let i = 0; i < p; i++) {
    for (let j = 0; j < p; j++) {
      const at = gap.at(p - 1 - i, p - 1 - j);
      if (i > j) gap.data[at] = above.get(n - 1 - i, i - j - 1);
      else if (i < j) gap.data[at] = left.get(j - i - 1, n - 1 - j);
      else gap.data[at] = mean(above.get(n - 1 - i, 0), left.get(0, n - 1 - i));
    }
  }
}

/** `shape` is [B, 12, C, n, n], or with `last`, [B, 12, n, n, C]. Storing rounds a mean, or cuts it toward zero. */
export function slicesAndTurns({ data, shape }, p, last = false, into = undefined) {
  const [spheres, channels, n] = [shape[0], shape[last ? 4 : 2], shape[3]];
  const m = n + 2 * p;
  const padded = into ?? new data.constructor(spheres * 12 * channels * m * m);
  const mean = (a, b) => (a + b) / (typeof a === "bigint" ? 2n : 2);
  for (let plane = 0; plane < spheres * channels; plane++) {
    const [sphere, channel] = [Math.floor(plane / channels), plane % channels];
    const faceOf = (values, side, face) => {
      const start = (12 * sphere + face) * channels * side * side + channel * (last ? 1 : side * side);
      return new Slice(values, start, side, side, last ? side * channels : side, last ? channels : 1);
    };
    for (let face = 0; face < 12; face++) {
      const around = surroundings(face).map((each) => each && faceOf(data, n, each[0]).turned(each[1] ?? 0));
      for (const [zone, source] of around.entries()) {
        const [down, across] = [Math.floor(zone / 3), zone % 3];
        const size = [down === 1 ? n : p, across === 1 ? n : p];
        const target = faceOf(padded, m, face).part([0, p, p + n][down], [0, p, p + n][across], ...size);
        if (source) target.fill(source.part(down === 0 ? n - p : 0, across === 0 ? n - p : 0, ...size));
        else if (zone === 0) fillGap(target, around[1], around[3], mean);
        else fillGap(target.turned(2), around[7].turned(2), around[5].turned(2), mean);
      }
    }
  }
  return { data: padded, shape: last ? [spheres, 12, m, m, channels] : [spheres, 12, channels, m, m] };
}
