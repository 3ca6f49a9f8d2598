// Memory that is filled again and again, since the first touch of fresh pages costs more than most decoding.
import { byteSize, type DataOf, type DType, viewAs } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { formatBytes } from "../core/text.ts";

const MOST_BYTES = 2 ** 31 - 1;
const IDLE = { bytes: 2 ** 28, milliseconds: 2000 };

/** Batches ask for like sizes in the same order, so the nth request gets the nth buffer. */
export class Arena {
  /** How many buffers are in use. Setting it back frees those taken since. */
  used = 0;

  constructor(
    readonly kind: "fresh" | "reused" | "shared",
    public buffers: ArrayBufferLike[] = [],
  ) {}

  /** Its contents are whatever was there before. */
  take<D extends DType>(dtype: D, length: number): DataOf<D> {
    const size = length * byteSize(dtype);
    if (!(size >= 0 && size <= MOST_BYTES))
      fail(
        "LIMIT_EXCEEDED",
        `One part of the file takes ${formatBytes(size)}, and the limit is 2 GiB. Write it in smaller batches.`,
      );
    if (this.kind === "fresh") return viewAs(dtype, new ArrayBuffer(size), 0, length) as DataOf<D>;
    if (!(this.buffers[this.used]?.byteLength >= size))
      this.buffers[this.used] = new (this.kind === "shared" ? SharedArrayBuffer : ArrayBuffer)(
        size + (size >> 3),
      );
    return viewAs(dtype, this.buffers[this.used++], 0, length) as DataOf<D>;
  }
}

export const FRESH: Arena = new Arena("fresh");

let idle: Arena[] = [];
let timer: ReturnType<typeof setTimeout> | undefined;

export function borrowArena(kind: "reused" | "shared"): Arena {
  const index = idle.findLastIndex((arena) => arena.kind === kind);
  return index < 0 ? new Arena(kind) : idle.splice(index, 1)[0];
}

/** It is kept for a moment, since the next file is usually close behind. */
export function returnArena(arena: Arena): void {
  arena.used = 0;
  const bytes = [...idle, arena]
    .flatMap(({ buffers }) => buffers)
    .reduce((sum, { byteLength }) => sum + byteLength, 0);
  if (arena.kind === "fresh" || bytes > IDLE.bytes) return;
  idle.push(arena);
  clearTimeout(timer);
  timer = setTimeout(() => {
    idle = [];
  }, IDLE.milliseconds);
  timer.unref?.();
}
