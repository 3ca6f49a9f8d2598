// The script of Zarr's workers in a browser, which only decode. It is apart from the kernels' script, so that a page
// fetches the codecs only when it reads Zarr. Its imports are static, since by default Vite 7 cannot split a worker's code.
import { serve } from "../../engine/threads/serve.ts";
import { decodersWith } from "../../io/compression/decoders.ts";
import { loadZstd } from "../../io/compression/zstd.ts";
import { type Batch, runBatch } from "./batches.ts";
import { readChunk } from "./read-task.ts";

const decompressors = loadZstd().then(({ decompress }) => decodersWith(decompress));

serve({
  zarr: async () => ({
    run: async (batch: Batch) => runBatch(batch, { decompressors: await decompressors }, readChunk),
  }),
});
