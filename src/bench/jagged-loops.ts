// The answers to the jagged benchmark, by the plainest loops.

export type Column = Float32Array | Int32Array | Uint8Array;

export function sum(offsets: Column, content: Column, contentMask?: Column, rowMask?: Column): Float64Array {
  const sums = new Float64Array(offsets.length - 1);
  for (let row = 0; row < sums.length; row++) {
    if (rowMask?.[row] === 0) continue;
    for (let n = offsets[row]; n < offsets[row + 1]; n++) if (contentMask?.[n] !== 0) sums[row] += content[n];
  }
  return sums;
}

export function max(offsets: Column, content: Column): Float32Array {
  const best = new Float32Array(offsets.length - 1).fill(Number.NaN);
  for (let row = 0; row < best.length; row++)
    for (let n = offsets[row]; n < offsets[row + 1]; n++)
      if (!(content[n] <= best[row])) best[row] = content[n];
  return best;
}

export function second(offsets: Column, content: Column, contentMask?: Column): Float32Array {
  const values = new Float32Array(offsets.length - 1).fill(Number.NaN);
  for (let row = 0; row < values.length; row++)
    for (let n = offsets[row], seen = 0; n < offsets[row + 1]; n++)
      if (contentMask?.[n] !== 0 && seen++ === 1) values[row] = content[n];
  return values;
}

export function oppositeSign(offsets: Column, charge: Column): Uint8Array {
  const marks = new Uint8Array(charge.length);
  for (let row = 0; row + 1 < offsets.length; row++) {
    let other = offsets[row];
    while (other < offsets[row + 1] && charge[other] === charge[offsets[row]]) other++;
    if (other < offsets[row + 1]) marks[offsets[row]] = marks[other] = 1;
  }
  return marks;
}

/** A pair so near the cut that float32 may put it on either side. */
export const EITHER = 2;

export function isolated([jets, eta, phi, muons, muonEta, muonPhi]: Column[], cut: number): Uint8Array {
  const marks = new Uint8Array(eta.length);
  for (let row = 0; row + 1 < jets.length; row++) {
    for (let jet = jets[row]; jet < jets[row + 1]; jet++) {
      let least = Infinity;
      for (let muon = muons[row]; muon < muons[row + 1]; muon++) {
        const turn = Math.abs(phi[jet] - muonPhi[muon]);
        least = Math.min(least, (eta[jet] - muonEta[muon]) ** 2 + Math.min(turn, 2 * Math.PI - turn) ** 2);
      }
      marks[jet] = Math.abs(least - cut * cut) < 1e-6 ? EITHER : Number(least >= cut * cut);
    }
  }
  return marks;
}

function cellOf(x: number, edges: ArrayLike<number>): number {
  let cell = 0;
  for (let stride = 64; stride >= 1; stride >>= 1)
    cell += stride * Number(cell + stride <= edges.length && edges[cell + stride - 1] <= x);
  return cell;
}

export function lookup(values: Column, edges: Float64Array, contents: Float32Array): Float32Array {
  const found = new Float32Array(values.length);
  for (let n = 0; n < found.length; n++)
    found[n] = contents[Math.min(Math.max(cellOf(values[n], edges), 1), contents.length) - 1];
  return found;
}

/** Σw for each cell, and then Σw². */
export function weightedCells(values: Column, weights: Column, edges: ArrayLike<number>): Float64Array {
  const [bounds, sums] = [Float64Array.from(edges), new Float64Array(2 * (edges.length + 1))];
  for (let n = 0; n < values.length; n++) {
    const cell = cellOf(values[n], bounds);
    sums[cell] += weights[n];
    sums[cell + edges.length + 1] += weights[n] ** 2;
  }
  return sums;
}
