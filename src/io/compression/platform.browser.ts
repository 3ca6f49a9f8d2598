import { deflateSync, gunzipSync, gzipSync, inflateSync, unzlibSync, zlibSync } from "fflate";
import { dataViewOf, uint32At } from "../../core/bytes.ts";
import { adler32, crc32 } from "../../core/checksums.ts";
import { messageOf } from "../../core/errors.ts";
import { type CompressionPlatform, damaged, overflow, type Wrapper } from "./contract.ts";

const INFLATERS = { gzip: gunzipSync, zlib: unzlibSync, deflate: inflateSync };
const DEFLATERS = { gzip: gzipSync, zlib: zlibSync, deflate: deflateSync };

/** fflate does not look at checksums. */
function isIntact(wrapper: Wrapper, source: Uint8Array, inflated: Uint8Array): boolean {
  if (wrapper === "gzip") return uint32At(source, source.length - 8) === crc32(inflated);
  return wrapper === "deflate" || dataViewOf(source).getUint32(source.length - 4) === adler32(inflated);
}

export const platform: CompressionPlatform = {
  libraries: () => ({}),

  inflate(wrapper, source, target) {
    let inflated: Uint8Array;
    try {
      // fflate drops what does not fit, so only a spare byte shows that there was more.
      inflated = INFLATERS[wrapper](source, { out: new Uint8Array(target.length + 1) });
    } catch (error) {
      return damaged(wrapper, messageOf(error), error);
    }
    if (inflated.length > target.length) overflow(wrapper, target);
    if (!isIntact(wrapper, source, inflated)) damaged(wrapper, "it fails its checksum");
    target.set(inflated);
    return inflated.length;
  },

  deflate: (wrapper, source, level) => DEFLATERS[wrapper](source, { level: level as 1, mtime: 0 }),
  crc32,
};
