// What one piece of work has on its device: memory that goes when it ends, programs, and launches.
import type { DType } from "../../core/dtypes.ts";
import type { Shape } from "../../core/shapes.ts";
import type { Backend, Launch, Program } from "../devices/backend.ts";
import type { KernelDefinition } from "../language/record.ts";
import { programFor } from "./programs.ts";
import { bytesOf, type Described, type Resident, Storage } from "./storage.ts";

/** A longer call gains nothing from a recording. */
const MOST_RECORDED_LAUNCHES = 64;

export class Workspace {
  backend!: Backend;
  readonly #held: Storage[] = [];
  /** Undefined once it has used memory of its own, which a repeat would not have. */
  protected launches: Launch[] | undefined = [];

  constructor(readonly signal: AbortSignal | undefined) {}

  /** Memory that lasts until the end, unless an array takes hold of it. */
  async allocate(shape: Shape, dtype: DType): Promise<Resident> {
    const storage = await Storage.allocate(this.backend.allocator, bytesOf({ shape, dtype }));
    return { storage: this.own(storage), shape, dtype };
  }

  async allocateZeros(shape: Shape, dtype: DType): Promise<Resident> {
    const zeros = await this.allocate(shape, dtype);
    await this.backend.allocator.clear(zeros.storage.buffer, bytesOf(zeros));
    return zeros;
  }

  /** One at a time, so that none is still on its way when another fails and the work ends. */
  async allocateLike(models: readonly Described[]): Promise<Resident[]> {
    const arrays: Resident[] = [];
    for (const { shape, dtype } of models) arrays.push(await this.allocate(shape, dtype));
    return arrays;
  }

  /** Gives up a temporary early. */
  drop({ storage }: Resident): void {
    this.#held.splice(this.#held.lastIndexOf(storage), 1);
    storage.release();
  }

  program(key: string, define: () => KernelDefinition): Promise<Program> {
    return programFor(this.backend, key, define);
  }

  run(launches: readonly Launch[]): void | Promise<void> {
    if (this.launches && this.launches.push(...launches) > MOST_RECORDED_LAUNCHES) this.launches = undefined;
    return this.backend.run(launches, this.signal);
  }

  /** Keeps an array of the caller's alive until the end. */
  protected borrow(storage: Storage): void {
    this.#held.push(storage.retain());
  }

  protected own(storage: Storage): Storage {
    this.#held.push(storage);
    this.launches = undefined;
    return storage;
  }

  end(): void {
    for (const storage of this.#held) storage.release();
  }
}
