// Kernels that start as WebAssembly, and when each of them is worth compiling.
import { messageOf } from "../../../core/errors.ts";
import { type KernelIR, walk } from "../../language/ir.ts";
import type { Program } from "../backend.ts";
import type { CpuProgram } from "../cpu/backend.ts";
import type { Entry } from "../cpu/shift.ts";
import type { Features } from "../native/processor.ts";
import { openToolchain, type Toolchain } from "../native/toolchain.ts";
import { waitForCompiler } from "../native/waiting.ts";
import { atMost } from "./patience.ts";

/** A kernel that ran once, for fewer milliseconds than this, is left as it is. */
const WORTHWHILE = 5;
/** A compiler takes a core from the work, so none starts before WebAssembly has run for so long, or this has passed. */
const [BUSY_MILLISECONDS, IDLE_MILLISECONDS] = [250, 1000];
const PROMPT_MILLISECONDS = 1000;

/** Stands for a compiled kernel, and becomes it in place, so that kept launches change over too. */
export class Interim implements CpuProgram {
  entry!: Entry;
  handle: unknown;
  readonly stackBytes = 0;
  webAssembly: Promise<Program> | undefined;
  building: Promise<void> | undefined;
  /** Settles when it is built, or that has taken too long to wait for. */
  prompt: Promise<unknown> | undefined;
  runs = 0;
  milliseconds = 0;

  constructor(readonly kernel: KernelIR) {}
}

export function isInterim(program: unknown): program is Interim {
  return program instanceof Interim && program.handle === undefined;
}

export class Tiers {
  readonly counts = { compiled: 0, webAssembly: 0 };
  #toolchain: Toolchain | undefined;
  #failure: string | undefined;
  readonly #wanted = new Set<Interim>();
  #milliseconds = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isCompiling = false;

  constructor(
    readonly features: Features,
    toolchain: Toolchain | undefined,
  ) {
    this.#toolchain = toolchain;
    openToolchain().then((ready) => (this.#toolchain = ready), this.#note);
  }

  notes(): string[] {
    return [...(this.#toolchain?.notes ?? []), ...(this.#failure ? [this.#failure] : [])];
  }

  readonly #note = (error: unknown): void => {
    this.#failure ??= `Some kernels stay on WebAssembly. ${messageOf(error)}`;
  };

  recall(alias: string): CpuProgram | undefined {
    const program = this.#toolchain?.recall(alias);
    if (program) this.counts.compiled++;
    return program;
  }

  async programFor(kernel: KernelIR): Promise<CpuProgram> {
    const cached = this.#toolchain?.cached(kernel, this.features);
    this.counts[cached ? "compiled" : "webAssembly"]++;
    if (cached) return cached;
    const program = new Interim(kernel);
    if (mustRoundOnce(kernel)) await waitForCompiler(kernel.name, this.build(program));
    return program;
  }

  /** Starts at once, ahead of any that are merely wanted. */
  build(program: Interim): Promise<void> {
    this.#wanted.delete(program);
    if (!program.building) {
      program.building = this.#build(program);
      program.building.catch(this.#note);
    }
    return program.building;
  }

  buildIfPrompt(program: Interim): Promise<unknown> {
    program.prompt ??= atMost(PROMPT_MILLISECONDS, Promise.allSettled([this.build(program)]));
    return program.prompt;
  }

  async #build(program: Interim): Promise<void> {
    const { entry, handle } = await (await openToolchain()).build(
      program.kernel,
      this.features,
      "background",
    );
    Object.assign(program, { entry, handle, webAssembly: undefined });
    this.counts.compiled++;
    this.counts.webAssembly--;
  }

  /** Notes that it has run as WebAssembly. */
  charge(program: Interim, milliseconds: number): void {
    program.milliseconds += milliseconds;
    this.#milliseconds += milliseconds;
    if (program.building || (++program.runs < 2 && program.milliseconds < WORTHWHILE)) return;
    this.#wanted.add(program);
    if (this.#milliseconds > BUSY_MILLISECONDS) void this.#compileWanted();
    else this.#timer ??= setTimeout(() => this.#compileWanted(), IDLE_MILLISECONDS).unref();
  }

  /** One at a time, the costliest first. */
  async #compileWanted(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#isCompiling) return;
    this.#isCompiling = true;
    while (this.#wanted.size > 0) {
      const costliest = [...this.#wanted].reduce((a, b) => (b.milliseconds > a.milliseconds ? b : a));
      await this.build(costliest).catch(() => undefined);
    }
    this.#isCompiling = false;
  }
}

/** WebAssembly cannot, and a result must not depend on when the compiler finished. */
function mustRoundOnce({ body }: KernelIR): boolean {
  return walk(body).some((statement) => statement.kind === "let" && statement.value.op === "fma");
}
