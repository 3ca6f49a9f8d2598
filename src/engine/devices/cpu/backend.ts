// Runs launches on the CPU for both `native` and `wasm`: tiny ones inline, the rest as tasks on the pool.
import { fail, throwIfAborted } from "../../../core/errors.ts";
import { ceilDiv, clamp, roundUp } from "../../../core/numbers.ts";
import { timeSlicer } from "../../../core/runtime.ts";
import { formatBytes } from "../../../core/text.ts";
import { refuseTransferred } from "../../../core/transfers.ts";
import type { KernelIR, Target } from "../../language/ir.ts";
import type { Backend, DeviceInfo, Launch, Program } from "../backend.ts";
import { isTracing, trace } from "../trace.ts";
import { argumentBytes, writeArguments } from "./arguments.ts";
import { type Job, MOST_STEPS, type Step } from "./board.ts";
import { Crew, type Runner } from "./crew.ts";
import { lentTo, withCheapCopies } from "./loans.ts";
import { CACHE_LINE, type CpuAllocator, type CpuBuffer, HUGE_PAGE, isGone } from "./memory.ts";
import type { Entry } from "./shift.ts";
import { Streak } from "./streak.ts";

export interface CpuProgram extends Program {
  readonly entry: Entry;
  /** What a worker needs to load the same code. */
  readonly handle: unknown;
  /** Scratch that the code needs for itself, ahead of the launch's. */
  readonly stackBytes: number;
}

export interface CpuEngine {
  readonly target: Target;
  readonly allocator: CpuAllocator;
  /** Absent where there are no threads. */
  readonly runner?: Runner;
  compile(kernel: KernelIR): Promise<CpuProgram>;
  recall?(alias: string): CpuProgram | undefined;
}

/** Waking a worker takes about this long, in nanoseconds. */
const INLINE_COST = 150_000;
/** The main thread works on a job itself if each thread has at most this much to do. */
const HOSTED_COST = 4_000_000;
const TASK_COST = 125_000;
/** Less than this is not worth handing to another thread, even one that is awake. */
const LEAST_TASK_COST = 8_000;
/** Starting the workers takes far longer than this, so short programs do without them. */
const STARTUP_ALLOWANCE = 10_000_000;

/** Keeps the event loop turning under a long chain of tiny calls, and lets finalizers run. */
const pauseIfDue = timeSlicer();

export class CpuBackend implements Backend {
  readonly target: Target;
  readonly allocator: CpuAllocator;
  readonly #inline: Workspace;
  readonly #pooled: Workspace;
  /** One job uses every thread, so jobs take turns and share one workspace. */
  #queue: Promise<unknown> = Promise.resolve();
  readonly #crew: Crew | undefined;
  readonly #streak = new Streak();
  #jobs = 0;
  #allowance = STARTUP_ALLOWANCE;

  constructor(
    readonly info: DeviceInfo,
    readonly engine: CpuEngine,
  ) {
    this.target = engine.target;
    this.allocator = engine.allocator;
    this.#inline = new Workspace(engine.allocator);
    this.#pooled = new Workspace(engine.allocator);
    this.#crew = engine.runner && new Crew(engine.runner, info.threads);
  }

  compile(kernel: KernelIR): Promise<Program> {
    return this.engine.compile(kernel);
  }

  recall(alias: string): Program | undefined {
    return this.engine.recall?.(alias);
  }

  expect(cost: number): void {
    const crew = this.#crew;
    if (!crew || this.#allowance <= 0 || cost < this.#allowance) return;
    this.#allowance = 0;
    crew.prepare([]);
    const idle = { steps: [], workers: this.info.threads, scratch: 0, scratchEach: 0 };
    // No job has been queued yet. A worker that cannot start fails the first that is.
    this.#queue = crew.run(idle, [], undefined).catch(() => undefined);
  }

  run(launches: readonly Launch[], signal?: AbortSignal): void | Promise<void> {
    return isTracing() ? this.#runTimed(launches, signal) : this.#run(launches, signal);
  }

  #run(launches: readonly Launch[], signal?: AbortSignal): void | Promise<void> {
    throwIfAborted(signal);
    let cost = 0;
    for (const launch of launches) cost += launch.size * launch.cost;
    const crew = this.#crew;
    if (cost <= INLINE_COST) {
      if (crew && launches.length === 1 && cost >= 2 * LEAST_TASK_COST && this.#jobs === 0)
        return this.#runBrief(crew, launches, signal);
      for (const launch of launches) this.#runHere(launch, 0, launch.size);
      return pauseIfDue();
    }
    this.#allowance -= cost;
    if (!crew || this.#allowance > 0) return this.#runInSlices(launches, signal);
    const duration = cost / this.info.threads;
    const job = this.#queue.then(() =>
      duration <= HOSTED_COST
        ? this.#runOnPool(crew, launches, true, signal)
        : withCheapCopies(this.allocator, launches, duration, (own) =>
            this.#runOnPool(crew, own, false, signal),
          ),
    );
    return this.#asLast(job);
  }

  /** Makes later jobs wait for this one. */
  #asLast(job: Promise<void>): Promise<void> {
    const leave = (): void => void this.#jobs--;
    this.#jobs++;
    this.#queue = job.then(leave, leave);
    return job;
  }

  /** For one launch that is short enough to run here, when no job is under way. */
  #runBrief(crew: Crew, launches: readonly Launch[], signal?: AbortSignal): void | Promise<void> {
    const [[launch], streak, start] = [launches, this.#streak, performance.now()];
    const shares = streak.shares(launch);
    if (shares) {
      const { job, entries } = this.#jobFor(crew, launches);
      if (crew.rouse(job.workers - 1)) {
        const done = crew.run(job, lentTo(launches), signal, entries);
        return this.#asLast(done).then(() => {
          streak.noteShared(performance.now() - start);
          return pauseIfDue();
        });
      }
    }
    this.#runHere(launch, 0, launch.size);
    // Calling the workers counts against sharing, even if they come too late.
    if (shares) streak.noteShared(performance.now() - start);
    else streak.noteAlone(performance.now() - start);
    return pauseIfDue();
  }

  async #runTimed(launches: readonly Launch[], signal?: AbortSignal): Promise<void> {
    for (const launch of launches) {
      const start = performance.now();
      await this.#run([launch], signal);
      const { name } = launch.program.kernel;
      const duration = performance.now() - start;
      trace({ kind: "launch", name, device: this.info.name, start, duration, bytes: launch.bytes });
    }
  }

  #runHere(launch: Launch, begin: number, end: number): void {
    for (const buffer of launch.buffers) if (isGone(buffer as CpuBuffer)) refuseTransferred();
    const scratchAt = argumentBytes(launch);
    const { address, view } = this.#inline.reserve(scratchAt + scratchBytes(launch));
    writeArguments(view, 0, launch);
    if (end > begin) (launch.program as CpuProgram).entry(address, address + scratchAt, begin, end);
  }

  async #runInSlices(launches: readonly Launch[], signal?: AbortSignal): Promise<void> {
    for (const launch of launches) {
      const grain = grainOf(launch, 1);
      for (let begin = 0; begin < launch.size; begin += grain) {
        this.#runHere(launch, begin, Math.min(launch.size, begin + grain));
        await pauseIfDue();
        throwIfAborted(signal);
      }
    }
  }

  async #runOnPool(
    crew: Crew,
    launches: readonly Launch[],
    isShort: boolean,
    signal?: AbortSignal,
  ): Promise<void> {
    for (let first = 0; first < launches.length; first += MOST_STEPS) {
      throwIfAborted(signal);
      const some = launches.slice(first, first + MOST_STEPS);
      const { job, entries } = this.#jobFor(crew, some);
      await crew.run(job, lentTo(some), signal, isShort ? entries : undefined);
      if (isShort) await pauseIfDue();
    }
  }

  #jobFor(crew: Crew, launches: readonly Launch[]): { job: Job; entries: Entry[] } {
    const { threads } = this.info;
    const scratchAt = launches.reduce((bytes, launch) => bytes + argumentBytes(launch), 0);
    const scratchEach = launches.reduce((bytes, launch) => Math.max(bytes, scratchBytes(launch)), 0);
    const { address, view } = this.#pooled.reserve(scratchAt + threads * scratchEach);
    const handles = launches.map((launch) => (launch.program as CpuProgram).handle);
    const ready = crew.prepare(handles);
    const entries: Entry[] = [];
    let [at, widest] = [0, 1];
    const steps = launches.map((launch, n): Step => {
      const step = {
        program: ready.indexOf(handles[n]),
        args: address + at,
        size: launch.size,
        grain: grainOf(launch, threads),
      };
      entries[step.program] = (launch.program as CpuProgram).entry;
      writeArguments(view, at, launch);
      at += argumentBytes(launch);
      widest = Math.max(widest, ceilDiv(step.size, step.grain));
      return step;
    });
    return {
      job: { steps, workers: Math.min(threads, widest), scratch: address + scratchAt, scratchEach },
      entries,
    };
  }
}

function scratchBytes(launch: Launch): number {
  return roundUp((launch.program as CpuProgram).stackBytes + launch.scratchBytes, CACHE_LINE);
}

/** Tasks are short enough to balance and to abort, and long ones end on whole cache lines. */
function grainOf({ size, cost }: Launch, threads: number): number {
  const most = clamp(Math.floor((size * cost) / LEAST_TASK_COST), 1, 4 * threads);
  const tasks = most > threads ? most - (most % threads) : most;
  const grain = Math.ceil(clamp(TASK_COST / cost, 1, size / tasks));
  return grain > 256 ? roundUp(grain, 256) : grain;
}

/** Memory for arguments and scratch, which grows to the largest need. */
class Workspace {
  #buffer: CpuBuffer | undefined;
  #view: DataView | undefined;

  constructor(readonly allocator: CpuAllocator) {}

  reserve(bytes: number): { address: number; view: DataView } {
    if (this.#buffer && this.#buffer.bytes < bytes) {
      this.allocator.free(this.#buffer);
      this.#buffer = this.#view = undefined;
    }
    // Scratch that fills much of a cache gets huge pages: scattered small ones would crowd some of the cache's sets.
    const unit = bytes > 2 ** 17 ? HUGE_PAGE : 2 ** 16;
    this.#buffer ??=
      this.allocator.allocate(roundUp(bytes + 1, unit)) ??
      fail(
        "OUT_OF_MEMORY",
        `There is no room for ${formatBytes(bytes)} of scratch memory. Dispose of some arrays.`,
      );
    const { home, byteOffset, address } = this.#buffer;
    const { buffer } = home;
    if (this.#view?.buffer !== buffer) this.#view = new DataView(buffer, byteOffset, this.#buffer.bytes);
    return { address, view: this.#view };
  }
}
