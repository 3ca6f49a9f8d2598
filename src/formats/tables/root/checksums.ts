// The checksums that ROOT adds where a compressor has none of its own.
import { platform } from "#compression";
import { dataViewOf } from "../../../core/bytes.ts";
import { damaged } from "../format.ts";
import { xxh3 } from "./xxh3.ts";

export const CHECKSUM_BYTES = 8;

let portableXxh64: Promise<(bytes: Uint8Array) => bigint> | undefined;

function loadXxh64(): Promise<(bytes: Uint8Array) => bigint> {
  portableXxh64 ??= import("xxhash-wasm").then(async (loaded) => (await loaded.default()).h64Raw);
  return portableXxh64;
}

/** An LZ4 block follows its XXH64. Gives the block. */
export async function verifiedLz4(bytes: Uint8Array): Promise<Uint8Array> {
  const hash = platform.libraries().xxhash?.xxh64 ?? (await loadXxh64());
  const block = bytes.subarray(CHECKSUM_BYTES);
  if (hash(block) !== dataViewOf(bytes).getBigUint64(0)) damaged("an LZ4 block fails its checksum");
  return block;
}

/** A page or an envelope of an RNTuple ends with its XXH3. Gives what comes before. */
export function verified(bytes: Uint8Array, what: string): Uint8Array {
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  const hash = platform.libraries().xxhash?.xxh3 ?? xxh3;
  if (hash(body) !== dataViewOf(bytes).getBigUint64(body.length, true)) damaged(`${what} fails its checksum`);
  return body;
}
