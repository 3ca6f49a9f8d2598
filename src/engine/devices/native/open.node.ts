import type { KernelIR } from "../../language/ir.ts";
import type { Backend } from "../backend.ts";
import { CpuBackend, type CpuProgram } from "../cpu/backend.ts";
import { describeProcessor } from "./processor.ts";
import { nativeEngine, openToolchain } from "./toolchain.ts";
import { waitForCompiler } from "./waiting.ts";

export async function openNative(threads: number): Promise<Backend> {
  const toolchain = await waitForCompiler("a trial of the compiler", openToolchain());
  const { features, notes, compilerName } = toolchain;
  const compile = (kernel: KernelIR): Promise<CpuProgram> =>
    waitForCompiler(kernel.name, toolchain.build(kernel, features, "awaited"));
  const description = `${describeProcessor(features)}, ${compilerName}`;
  return new CpuBackend(
    { name: "native", description, threads, float64: true, software: false, notes },
    nativeEngine(features, { compile, recall: (alias) => toolchain.recall(alias) }),
  );
}
