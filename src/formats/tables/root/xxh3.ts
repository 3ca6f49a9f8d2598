// The 64-bit XXH3 hash, with no seed, for browsers and for systems without libxxhash. The one portable package that has
// it, hash-wasm, takes 2.1 MB, which the install has no room for.
import { fromBase64 } from "../../../core/base64.ts";
import { dataViewOf } from "../../../core/bytes.ts";

/** The specification's constants. */
const SECRET = dataViewOf(
  fromBase64(
    "uP5sOSOkS758AYEs9yGtHN7UbemDkJfbckCkpLezZx/LeeZOzMDleIJa0H3M/3IhuAhGdPdDJI7gNZDmgTomTDwo" +
      "UruRwwDLiNBlixtTLqNxZEiXog35TjgZ70ap3qzYqPp2P+OcND/53LvHxwtPHYpR4EvNtFkxyJ9+ydl4c2TqxayD" +
      "NNPrw8WBoP/6E2PrFw3dUbfw2knTFlUmKdRonisWvlh9R6H8j/i40XrQMc5FyzqPlRYEKK/X+8q7S0B+",
  ) as Uint8Array,
);
const [A32, B32, C32] = [0x9e3779b1n, 0x85ebca77n, 0xc2b2ae3dn];
const [A64, B64, C64, D64, E64] = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
];
const [MIX, SHORT_MIX] = [0x165667919e3779f9n, 0x9fb21c651e98df25n];
const [STRIPE, STRIPES_IN_BLOCK] = [64, 16];

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
const secret = (at: number): bigint => SECRET.getBigUint64(at, true);
const spread = (value: bigint, shift: bigint): bigint => wrap(value) ^ (wrap(value) >> shift);
const rotate = (value: bigint, bits: bigint): bigint => wrap(value << bits) | (value >> (64n - bits));
const foldedProduct = (a: bigint, b: bigint): bigint => wrap(a * b) ^ ((a * b) >> 64n);
const avalanche = (value: bigint): bigint => spread(spread(value, 37n) * MIX, 32n);

export function xxh3(bytes: Uint8Array): bigint {
  const view = dataViewOf(bytes);
  if (bytes.length > 240) return ofLong(view);
  if (bytes.length > 16) return ofMedium(view);
  return bytes.length > 3 ? ofShort(view) : ofTiny(bytes);
}

function ofTiny(bytes: Uint8Array): bigint {
  const { length } = bytes;
  const word = bytes[length - 1] | (length << 8) | (bytes[0] << 16) | (bytes[length >> 1] << 24);
  const keyed =
    length === 0
      ? secret(56) ^ secret(64)
      : BigInt((word ^ SECRET.getInt32(0, true) ^ SECRET.getInt32(4, true)) >>> 0);
  return spread(spread(spread(keyed, 33n) * B64, 29n) * C64, 32n);
}

function ofShort(view: DataView): bigint {
  const [length, size] = [view.byteLength, BigInt(view.byteLength)];
  if (length > 8) {
    const first = view.getBigUint64(0, true) ^ secret(24) ^ secret(32);
    const reversed = view.getBigUint64(0) ^ SECRET.getBigUint64(24) ^ SECRET.getBigUint64(32);
    const last = view.getBigUint64(length - 8, true) ^ secret(40) ^ secret(48);
    return avalanche(size + reversed + last + foldedProduct(first, last));
  }
  const ends = (BigInt(view.getUint32(0, true)) << 32n) | BigInt(view.getUint32(length - 4, true));
  const keyed = ends ^ secret(8) ^ secret(16);
  const mixed = wrap((keyed ^ rotate(keyed, 49n) ^ rotate(keyed, 24n)) * SHORT_MIX);
  return spread((mixed ^ ((mixed >> 35n) + size)) * SHORT_MIX, 28n);
}

function mixed(view: DataView, at: number, key: number): bigint {
  return foldedProduct(
    view.getBigUint64(at, true) ^ secret(key),
    view.getBigUint64(at + 8, true) ^ secret(key + 8),
  );
}

function ofMedium(view: DataView): bigint {
  const length = view.byteLength;
  let sum = BigInt(length) * A64;
  if (length <= 128) {
    for (let at = 0; 2 * at < length; at += 16)
      sum += mixed(view, at, 2 * at) + mixed(view, length - at - 16, 2 * at + 16);
    return avalanche(sum);
  }
  for (let at = 0; at < 128; at += 16) sum += mixed(view, at, at);
  sum = avalanche(sum);
  for (let at = 128; at + 16 <= length; at += 16) sum += mixed(view, at, at - 125);
  return avalanche(sum + mixed(view, length - 16, 119));
}

function ofLong(view: DataView): bigint {
  const sums = BigUint64Array.of(C32, A64, B64, C64, D64, B32, E64, A32);
  const stripes = Math.floor((view.byteLength - 1) / STRIPE);
  for (let stripe = 0; stripe < stripes; stripe++) {
    const place = stripe % STRIPES_IN_BLOCK;
    addStripe(sums, view, stripe * STRIPE, 8 * place);
    if (place === STRIPES_IN_BLOCK - 1)
      for (let lane = 0; lane < 8; lane++)
        sums[lane] = (spread(sums[lane], 47n) ^ secret(128 + 8 * lane)) * A32;
  }
  addStripe(sums, view, view.byteLength - STRIPE, 121);
  let sum = BigInt(view.byteLength) * A64;
  for (let lane = 0; lane < 8; lane += 2)
    sum += foldedProduct(sums[lane] ^ secret(11 + 8 * lane), sums[lane + 1] ^ secret(19 + 8 * lane));
  return avalanche(sum);
}

const WORDS = new BigUint64Array(3);
const HALVES = new Int32Array(WORDS.buffer);

/** V8 keeps bigints in registers only if they come from a typed array, and go back to one. */
function addStripe(sums: BigUint64Array, view: DataView, at: number, key: number): void {
  for (let lane = 0; lane < 8; lane++) {
    const low = view.getInt32(at + 8 * lane, true);
    const high = view.getInt32(at + 8 * lane + 4, true);
    HALVES[0] = low;
    HALVES[1] = high;
    HALVES[2] = low ^ SECRET.getInt32(key + 8 * lane, true);
    HALVES[4] = high ^ SECRET.getInt32(key + 8 * lane + 4, true);
    sums[lane ^ 1] = BigInt.asUintN(64, sums[lane ^ 1] + WORDS[0]);
    sums[lane] = BigInt.asUintN(64, sums[lane] + WORDS[1] * WORDS[2]);
  }
}
