import type { Backend, DeviceInfo } from "../backend.ts";
import { CpuBackend } from "../cpu/backend.ts";
import { describeProcessor, likelyFeatures } from "../native/processor.ts";
import { nativeEngine, openToolchain } from "../native/toolchain.ts";
import { AutoBackend } from "./backend.ts";
import { atMost } from "./patience.ts";
import { Tiers } from "./tiers.ts";

/** The compiler's trial is made once for a cache, and takes a tenth of this. A slower one goes on meanwhile. */
const TRIAL_MILLISECONDS = 500;

let opening: Promise<Tiers> | undefined;

export async function openAuto(threads: number): Promise<Backend> {
  opening ??= atMost(TRIAL_MILLISECONDS, openToolchain()).then(
    (toolchain) => new Tiers(toolchain?.features ?? likelyFeatures(), toolchain),
  );
  const tiers = await opening;
  const info: DeviceInfo = {
    name: "native",
    description: `${describeProcessor(tiers.features)}, WebAssembly until a kernel is compiled`,
    threads,
    float64: true,
    software: false,
    get notes() {
      return tiers.notes();
    },
    get kernels() {
      return { ...tiers.counts };
    },
  };
  const engine = nativeEngine(tiers.features, {
    compile: (kernel) => tiers.programFor(kernel),
    recall: (alias) => tiers.recall(alias),
  });
  return new AutoBackend(new CpuBackend(info, engine), tiers);
}
