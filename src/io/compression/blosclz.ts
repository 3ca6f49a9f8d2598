// BloscLZ, which exists only inside Blosc.
import { damaged } from "./contract.ts";
import { copyLiterals, copyMatch, findMatches, Output } from "./matches.ts";

/** This distance says that two more bytes follow. */
const FAR = 8192;

export function decodeBloscLz(source: Uint8Array, target: Uint8Array): number {
  let to = 0;
  for (let from = 1, control = source[0] & 31; from <= source.length; control = source[from++]) {
    if (control < 32) {
      copyLiterals("BloscLZ", source, from, target, to, control + 1);
      from += control + 1;
      to += control + 1;
      continue;
    }
    let length = (control >> 5) + 2;
    for (let more = length === 9; more; more = source[from++] === 255) length += source[from] | 0;
    let distance = (((control & 31) << 8) | source[from++]) + 1;
    if (distance === FAR) distance += (source[from++] << 8) | source[from++];
    if (from > source.length) damaged("BloscLZ", "it is cut short");
    copyMatch("BloscLZ", target, to, distance, length);
    to += length;
  }
  return to;
}

export function encodeBloscLz(source: Uint8Array): Uint8Array {
  const output = new Output(source);
  findMatches(source, FAR - 1, (start, literals, distance, length) => {
    for (let done = 0; done < literals; done += 32) {
      const count = Math.min(32, literals - done);
      output.byte(count - 1);
      output.literals(start + done, count);
    }
    if (length === 0) return;
    output.byte((Math.min(length - 2, 7) << 5) | ((distance - 1) >> 8));
    if (length >= 9) output.extension(length - 9);
    output.byte(distance - 1);
  });
  return output.finish();
}
