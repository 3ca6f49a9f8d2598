// The .xz format, for browsers and for systems without liblzma.
import * as loaded from "xz-decompress";
import { NearfieldError } from "../../../core/errors.ts";
import { damaged, overflow } from "../../../io/compression/contract.ts";

// Node finds no named exports in this CommonJS package.
const { XzReadableStream } = loaded.default ?? loaded;

export async function decodeXz(source: Uint8Array, target: Uint8Array): Promise<number> {
  const packed = new ReadableStream<Uint8Array>({
    start(controller) {
      controller.enqueue(source);
      controller.close();
    },
  });
  const reader = new XzReadableStream(packed).getReader();
  let written = 0;
  try {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      if (written + part.value.length > target.length) overflow("LZMA", target);
      target.set(part.value, written);
      written += part.value.length;
    }
    return written;
  } catch (error) {
    // The package decodes one stream at a time, so this one must end.
    await reader.cancel().catch(() => {});
    if (error instanceof NearfieldError) throw error;
    return damaged("LZMA", "it is cut short, corrupt or fails its checksum", error);
  }
}
