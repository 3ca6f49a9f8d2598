// The decompressors of this thread. The portable zstd is large, so it is loaded only for those who may need it.
import { platform } from "#compression";
import { type Decompressors, decodersWith } from "./decoders.ts";
import { refuseWithoutZstd } from "./zstd-room.ts";

export type { Decompressors };

let withZstd: Promise<Decompressors> | undefined;
let withoutZstd: Promise<Decompressors> | undefined;

/** Each is synchronous, and fails with `INVALID_FILE` on damage or a target that is too small. */
export function decompressors(needsZstd = true): Promise<Decompressors> {
  if (needsZstd && !platform.libraries().zstd) {
    withZstd ??= import("./zstd.ts").then(({ loadZstd }) =>
      loadZstd().then(
        ({ decompress }) => decodersWith(decompress),
        // Data that only might hold zstd is still read.
        (error) => decodersWith(() => refuseWithoutZstd(error)),
      ),
    );
    return withZstd;
  }
  withoutZstd ??= Promise.resolve(decodersWith(undefined));
  return withoutZstd;
}
