// LZ4's raw block format.
import { damaged } from "./contract.ts";
import { copyLiterals, copyMatch, findMatches, Output } from "./matches.ts";

/** Writes from `start` on and gives the end. Matches may reach back before `start`, as in a frame of linked blocks. */
export function decodeLz4(source: Uint8Array, target: Uint8Array, start = 0): number {
  let from = 0;
  let to = start;
  while (true) {
    const token = source[from++];
    let literals = token >> 4;
    for (let more = literals === 15; more; more = source[from++] === 255) literals += source[from] | 0;
    copyLiterals("LZ4", source, from, target, to, literals);
    from += literals;
    to += literals;
    if (from === source.length) return to;
    const distance = source[from++] | (source[from++] << 8);
    let length = (token & 15) + 4;
    for (let more = length === 19; more; more = source[from++] === 255) length += source[from] | 0;
    if (from >= source.length) damaged("LZ4", "it is cut short");
    copyMatch("LZ4", target, to, distance, length);
    to += length;
  }
}

export function encodeLz4(source: Uint8Array): Uint8Array {
  const output = new Output(source);
  findMatches(source, 0xffff, (start, literals, distance, length) => {
    output.byte((Math.min(literals, 15) << 4) | Math.min(Math.max(length - 4, 0), 15));
    if (literals >= 15) output.extension(literals - 15);
    output.literals(start, literals);
    if (length === 0) return;
    output.byte(distance);
    output.byte(distance >> 8);
    if (length >= 19) output.extension(length - 19);
  });
  return output.finish();
}
