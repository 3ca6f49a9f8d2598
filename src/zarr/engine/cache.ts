// Decoded chunks, kept within a limit. The least recently used go first.
import type { Words } from "../../core/indexing/copy.ts";

/** Undefined for a chunk that is known to be missing. */
export interface Cached {
  readonly chunk: Words | undefined;
  readonly bytes: number;
}

const OVERHEAD_BYTES = 256;

function bytesIn(chunk: Words | undefined): number {
  if (!Array.isArray(chunk)) return chunk?.byteLength ?? 0;
  return (chunk as string[]).reduce((sum, text) => sum + 32 + 2 * text.length, 0);
}

export class ChunkCache {
  /** Changes with every write, so that a read under way then does not keep what it found before. */
  epoch = 0;
  #bytes = 0;
  readonly #entries = new Map<string, Cached>();

  constructor(readonly limit: number) {}

  get(name: string): Cached | undefined {
    const entry = this.#entries.get(name);
    if (entry && this.#entries.delete(name)) this.#entries.set(name, entry);
    return entry;
  }

  put(name: string, chunk: Words | undefined, epoch: number): void {
    const bytes = bytesIn(chunk) + OVERHEAD_BYTES;
    if (epoch !== this.epoch || bytes > this.limit) return;
    this.#remove(name);
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes + bytes <= this.limit) break;
      this.#remove(oldest);
    }
    this.#entries.set(name, { chunk, bytes });
    this.#bytes += bytes;
  }

  forget(name: string): void {
    this.epoch++;
    this.#remove(name);
  }

  clear(): void {
    for (const name of this.#entries.keys()) this.#remove(name);
    this.epoch++;
  }

  #remove(name: string): void {
    this.#bytes -= this.#entries.get(name)?.bytes ?? 0;
    this.#entries.delete(name);
  }
}
