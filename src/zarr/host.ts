// What Zarr needs of a platform. `#zarr-host` resolves to Node's or the browser's.
import type { TypedArray } from "../core/dtypes.ts";
import type { Disk, Store } from "../io/stores/store.ts";
import type { Lent } from "./engine/tasks.ts";

/** Of compiled objects. */
export type KernelPaths = Readonly<Record<"unshuffle" | "copyRows", string>>;

/** What a worker in Node needs in order to call native code. */
export interface WorkerContext {
  readonly gate: Int32Array;
  /** Once they are compiled. */
  readonly kernels: KernelPaths | undefined;
}

export interface ZarrHost {
  /** The URL that a path stands for, where paths are not local. */
  urlOf(path: string): URL | undefined;
  /** A `file:` URL or a path, with "/" between its parts. */
  normalise(path: string): string;
  isFile(path: string): boolean;
  folder(path: string): Store;
  temporaryFolder?(): { readonly path: string; remove(): void };
  readonly disk: Disk | undefined;
  /** Whether workers can encode, as well as decode. */
  readonly workersEncode: boolean;
  /** On the least busy of so many workers. */
  runBatch(batch: object, threads: number): Promise<unknown>;
  workerContext(wantsKernels: boolean): WorkerContext | undefined;
  /** Lets workers reach memory of this thread, which the caller must keep alive meanwhile. */
  lend(data: ArrayBufferView): Lent | undefined;
  /** Says that all of this fresh memory is about to be written. */
  prepare(data: TypedArray): void;
}
