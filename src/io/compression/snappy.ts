// Snappy's raw format: the decoded size, then tagged literals and copies.
import { uint32At } from "../../core/bytes.ts";
import { damaged, overflow } from "./contract.ts";
import { copyLiterals, copyMatch, findMatches, Output } from "./matches.ts";

const [LITERAL, NEAR_COPY, COPY] = [0, 1, 2];

export function decodeSnappy(source: Uint8Array, target: Uint8Array): number {
  let from = 0;
  let size = 0;
  do size += (source[from] & 127) * 128 ** from;
  while (source[from++] > 127 && from < 5);
  if (size > target.length) overflow("Snappy", target);
  let to = 0;
  while (from < source.length) {
    const tag = source[from++];
    const kind = tag & 3;
    let length = (tag >> 2) + 1;
    if (kind === LITERAL) {
      if (length > 60) {
        const width = length - 60;
        length = (uint32At(source, from) % 256 ** width) + 1;
        from += width;
      }
      copyLiterals("Snappy", source, from, target, to, length);
      from += length;
    } else if (kind === NEAR_COPY) {
      length = ((tag >> 2) & 7) + 4;
      copyMatch("Snappy", target, to, ((tag >> 5) << 8) | source[from++], length);
    } else if (kind === COPY) {
      copyMatch("Snappy", target, to, source[from++] | (source[from++] << 8), length);
    } else {
      copyMatch("Snappy", target, to, uint32At(source, from), length);
      from += 4;
    }
    to += length;
  }
  if (from > source.length) damaged("Snappy", "it is cut short");
  return to === size ? size : damaged("Snappy", `it holds ${to} of ${size} bytes`);
}

export function encodeSnappy(source: Uint8Array): Uint8Array {
  const output = new Output(source);
  let size = source.length;
  for (; size > 127; size >>>= 7) output.byte(size | 128);
  output.byte(size);
  findMatches(source, 0xffff, (start, literals, distance, length) => {
    if (literals > 60) {
      output.byte(63 << 2);
      for (let shift = 0; shift < 32; shift += 8) output.byte((literals - 1) >> shift);
    } else if (literals > 0) output.byte((literals - 1) << 2);
    output.literals(start, literals);
    for (let rest = length; rest > 0; rest -= 64) {
      output.byte(((Math.min(rest, 64) - 1) << 2) | COPY);
      output.byte(distance);
      output.byte(distance >> 8);
    }
  });
  return output.finish();
}
