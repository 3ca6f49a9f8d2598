// How pixels reach a canvas: through ordinary memory, or straight from a GPU's buffer.

import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { roundUp } from "../core/numbers.ts";
import type { Backend } from "../engine/devices/backend.ts";
import type { GpuBuffer } from "../engine/devices/webgpu/allocator.ts";
import type { GpuBackend } from "../engine/devices/webgpu/backend.ts";
import type { Resident } from "../engine/memory/storage.ts";
import type { Picture } from "./sheet.ts";

type Canvas = HTMLCanvasElement | OffscreenCanvas;

export interface Surface {
  /** The pixels from the start of one row to the next. */
  readonly pitch: number;
  /** Takes a word of RGBA for each pixel. */
  show(pixels: Resident): void | Promise<void>;
}

/** WebGPU's least limit on a texture's side. Every browser's 2-D canvas reaches it too. */
const LONGEST_SIDE = 8192;
/** A copy to a texture takes rows that start at multiples of 256 bytes. */
const ROW_ALIGNMENT = 64;
const TEXTURE_USAGE = { copyTarget: 0x2, renderAttachment: 0x10 };

export function checkCanvas(canvas: Canvas): void {
  if (typeof canvas?.getContext !== "function")
    refuse("canvas", "an HTMLCanvasElement or OffscreenCanvas", canvas);
}

export function putPicture(canvas: Canvas, { width, height, data }: Picture): void {
  const context = contextOf<OffscreenCanvasRenderingContext2D>(canvas, "2d");
  resize(canvas, width, height);
  context.putImageData(new ImageData(data as Uint8ClampedArray<ArrayBuffer>, width, height), 0, 0);
}

export function surfaceFor(backend: Backend, canvas: Canvas, width: number, height: number): Surface {
  if (Math.max(width, height) > LONGEST_SIDE) {
    const problem = `A canvas has at most ${LONGEST_SIDE} pixels a side, but the field is ${height} by ${width}`;
    fail("LIMIT_EXCEEDED", `${problem}. Take a slice with a step, or use drawHeatmap, which reduces it.`);
  }
  if (backend.info.name === "webgpu") return gpuSurface((backend as GpuBackend).gpu, canvas, width, height);
  return {
    pitch: width,
    async show({ storage }) {
      const words = new Int32Array(width * height);
      await backend.allocator.read(storage.buffer, words);
      putPicture(canvas, { width, height, data: new Uint8ClampedArray(words.buffer) });
    },
  };
}

const configured = new WeakMap<GPUCanvasContext, GPUDevice>();

function gpuSurface(gpu: GPUDevice, canvas: Canvas, width: number, height: number): Surface {
  const context = contextOf<GPUCanvasContext>(canvas, "webgpu");
  const pitch = roundUp(width, ROW_ALIGNMENT);
  return {
    pitch,
    show({ storage }) {
      resize(canvas, width, height);
      if (configured.get(context) !== gpu) {
        const usage = TEXTURE_USAGE.copyTarget | TEXTURE_USAGE.renderAttachment;
        context.configure({ device: gpu, format: "rgba8unorm", alphaMode: "premultiplied", usage });
        configured.set(context, gpu);
      }
      const encoder = gpu.createCommandEncoder();
      encoder.copyBufferToTexture(
        { buffer: (storage.buffer as GpuBuffer).buffer, bytesPerRow: 4 * pitch },
        { texture: context.getCurrentTexture() },
        [width, height],
      );
      // The queue keeps its order, so the buffer may go back to the pool at once.
      gpu.queue.submit([encoder.finish()]);
    },
  };
}

function contextOf<Context>(canvas: Canvas, kind: "2d" | "webgpu"): Context {
  const cause = "A canvas keeps the kind of its first drawing";
  return (
    ((canvas as OffscreenCanvas).getContext(kind) as Context | null) ??
    fail("INVALID_ARGUMENT", `This drawing needs a ${kind} context. ${cause}, so use a new canvas.`)
  );
}

/** Setting a size reallocates the canvas, even if it is the same. */
function resize(canvas: Canvas, width: number, height: number): void {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}
