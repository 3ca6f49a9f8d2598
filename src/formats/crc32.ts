const TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let remainder = byte;
  for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? 0xedb88320 : 0);
  return remainder;
});

/** The checksum of zip and PNG. */
export function crc32(bytes: Uint8Array): number {
  let remainder = -1;
  for (let n = 0; n < bytes.length; n++) remainder = TABLE[(remainder ^ bytes[n]) & 255] ^ (remainder >>> 8);
  return ~remainder >>> 0;
}
