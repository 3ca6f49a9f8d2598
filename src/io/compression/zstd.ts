// zstd in WebAssembly, for browsers and for systems without libzstd. Of the other builds, zstddec fetches a `data:` URL
// and numcodecs needs `eval`, both of which a strict content security policy forbids.
import { Zstd } from "@hpcc-js/wasm-zstd";
import { fail } from "../../core/errors.ts";
import { formatBytes } from "../../core/text.ts";
import type { Decompress } from "./contract.ts";

/** Gives the bytes written, or one of zstd's codes for an error. */
type Transform = (target: number, room: number, source: number, length: number) => number;

/**
 * The package's own methods copy every result through a plain array, at 11 MB/s. So we call zstd beneath them, and
 * depend on one exact version.
 */
interface Binding {
  readonly _mainModule: { heapView(part: { ptr: number; size: number }): Uint8Array };
  readonly _zstdClass: {
    malloc(size: number): number;
    free(address: number): void;
    isError(code: number): number;
    compressBound(length: number): number;
    compress(...places: [...Parameters<Transform>, level: number]): number;
    readonly decompress: Transform;
  };
}

export interface PortableZstd {
  /** Gives -1 for any failure. */
  readonly decompress: Decompress;
  compress(source: Uint8Array, level: number): Uint8Array;
}

export async function loadZstd(): Promise<PortableZstd> {
  const { _mainModule: memory, _zstdClass: zstd } = (await Zstd.load()) as unknown as Binding;
  const run = <T>(
    transform: Transform,
    source: Uint8Array,
    room: number,
    take: (result: Uint8Array) => T,
  ): T | undefined => {
    const size = source.length + room + 1;
    const start = size < 2 ** 31 ? zstd.malloc(size) : 0;
    if (!start) fail("OUT_OF_MEMORY", `zstd cannot get ${formatBytes(size)} of memory. Use smaller chunks.`);
    const target = start + source.length;
    memory.heapView({ ptr: start, size }).set(source);
    const written = transform(target, room, start, source.length);
    try {
      return zstd.isError(written) ? undefined : take(memory.heapView({ ptr: target, size: written }));
    } finally {
      zstd.free(start);
    }
  };
  return {
    decompress(source, target) {
      const take = (decoded: Uint8Array): number => {
        target.set(decoded);
        return decoded.length;
      };
      // zstd would take no bytes for no frames.
      return source.length > 0 ? (run(zstd.decompress, source, target.length, take) ?? -1) : -1;
    },
    compress(source, level) {
      const packed = run(
        (...places) => zstd.compress(...places, level),
        source,
        zstd.compressBound(source.length),
        (result) => result.slice(),
      );
      return packed ?? fail("OUT_OF_MEMORY", "zstd ran out of memory. Use smaller chunks or a lower level.");
    },
  };
}
