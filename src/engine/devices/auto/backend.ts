// `native` that need not wait for its compiler. Kernels are planned and recorded for `native` alone. Until one is
// compiled, the same IR runs as WebAssembly, which gives the same bits, so the change can come between any two launches.
import { host } from "#threads";
import { NearfieldError, throwIfAborted } from "../../../core/errors.ts";
import type { KernelIR, Target } from "../../language/ir.ts";
import type { Backend, DeviceInfo, Launch, Program } from "../backend.ts";
import type { CpuBackend } from "../cpu/backend.ts";
import type { CpuAllocator } from "../cpu/memory.ts";
import { waitForCompiler } from "../native/waiting.ts";
import { Copies } from "./copies.ts";
import { type Interim, isInterim, type Tiers } from "./tiers.ts";

/** Past this many bytes to copy, or nanoseconds of one core in a launch, a prompt compiler is the quicker way. */
const [LARGE_BYTES, LONG_COST] = [96 * 2 ** 20, 2e9];
/** Nanoseconds of work between looks at whether the compiler has finished. */
const STRIDE_COST = 20e6;

const needsWebAssembly = ({ program }: Launch): boolean => isInterim(program);
const costOf = ({ size, cost }: Launch): number => size * cost + 1;

interface StandIn {
  readonly wasm: CpuBackend;
  /** For each interim program. */
  readonly modules: ReadonlyMap<Program, Program>;
}

export class AutoBackend implements Backend {
  readonly info: DeviceInfo;
  readonly target: Target;
  readonly allocator: CpuAllocator;
  readonly programOwner: object;
  #wasm: Promise<CpuBackend> | undefined;
  /** Copying back would undo what another run wrote meanwhile, so a run on copies has the device to itself. */
  #alone: Promise<unknown> | undefined;
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(
    readonly native: CpuBackend,
    readonly tiers: Tiers,
  ) {
    this.info = native.info;
    this.target = native.target;
    this.allocator = native.allocator;
    this.programOwner = tiers;
  }

  compile(kernel: KernelIR): Promise<Program> {
    return this.native.compile(kernel);
  }

  recall(alias: string): Program | undefined {
    return this.native.recall(alias);
  }

  expect(cost: number): void {
    this.native.expect(cost);
  }

  run(launches: readonly Launch[], signal?: AbortSignal): void | Promise<void> {
    if (this.#alone || launches.some(needsWebAssembly)) return this.#runAlone(launches, signal);
    const running = this.native.run(launches, signal);
    if (!running) return;
    this.#underWay.add(running);
    return running.finally(() => this.#underWay.delete(running));
  }

  #runAlone(launches: readonly Launch[], signal?: AbortSignal): Promise<void> {
    const running = Promise.allSettled([this.#alone, ...this.#underWay]).then(() =>
      this.#runMixed(launches, signal),
    );
    this.#alone = running;
    return running.finally(() => {
      if (this.#alone === running) this.#alone = undefined;
    });
  }

  async #runMixed(launches: readonly Launch[], signal?: AbortSignal): Promise<void> {
    for (let done = 0; done < launches.length; ) {
      const isCompiled = !needsWebAssembly(launches[done]);
      let end = done + 1;
      while (end < launches.length && needsWebAssembly(launches[end]) !== isCompiled) end++;
      const alike = launches.slice(done, end);
      if (isCompiled) await this.native.run(alike, signal);
      done += isCompiled ? alike.length : await this.#runInterim(alike, signal);
    }
  }

  /** Gives the number that it ran, before their kernels were compiled. */
  async #runInterim(launches: readonly Launch[], signal?: AbortSignal): Promise<number> {
    const programs = [...new Set(launches.map(({ program }) => program as Interim))];
    const copies = new Copies(launches);
    if (copies.bytes > LARGE_BYTES || launches.some((launch) => costOf(launch) > LONG_COST))
      await Promise.all(programs.map((each) => this.tiers.buildIfPrompt(each)));
    throwIfAborted(signal);
    if (!launches.every(needsWebAssembly)) return 0;
    const standIn = launches.every(({ size }) => size < 2 ** 31) && (await this.#standInFor(programs));
    try {
      const start = performance.now();
      if (standIn && (await copies.fill(standIn.wasm.allocator)))
        return await this.#runOnCopies(standIn, copies, launches, start, signal);
    } finally {
      copies.free();
    }
    await waitForCompiler(programs[0].kernel.name, this.tiers.build(programs[0]));
    return 0;
  }

  /** Undefined where WebAssembly has no room, or refuses so long a kernel. */
  async #standInFor(programs: readonly Interim[]): Promise<StandIn | undefined> {
    // Its memory would take a third of the address space that is left.
    if (host.crampedAdvice()) return undefined;
    try {
      this.#wasm ??= import("../wasm/open.ts").then(({ openWasm }) => openWasm(this.info.threads));
      const wasm = await this.#wasm;
      const modules = new Map<Program, Program>();
      for (const program of programs) {
        program.webAssembly ??= wasm.compile(program.kernel);
        modules.set(program, await program.webAssembly);
      }
      return { wasm, modules };
    } catch (error) {
      if (error instanceof NearfieldError) return undefined;
      throw error;
    }
  }

  async #runOnCopies(
    { wasm, modules }: StandIn,
    copies: Copies,
    launches: readonly Launch[],
    start: number,
    signal?: AbortSignal,
  ): Promise<number> {
    let [done, since] = [0, start];
    while (done < launches.length && needsWebAssembly(launches[done])) {
      const stride: Launch[] = [];
      let cost = 0;
      while (done < launches.length && cost < STRIDE_COST) {
        cost += costOf(launches[done]);
        stride.push(launches[done++]);
      }
      const onCopies = (launch: Launch): Launch => ({
        ...launch,
        program: modules.get(launch.program) as Program,
        buffers: copies.buffersFor(launch),
      });
      await wasm.run(stride.map(onCopies), signal);
      const spent = performance.now() - since;
      since += spent;
      for (const launch of stride)
        this.tiers.charge(launch.program as Interim, (spent * costOf(launch)) / cost);
    }
    await copies.writeBack();
    return done;
  }
}
