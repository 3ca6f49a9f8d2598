// Runs a kernel's body once, for one target, and returns what it recorded.
import { byteSize, type DType } from "../../core/dtypes.ts";
import { Builder } from "./builder.ts";
import { when } from "./control.ts";
import type { KernelIR, Target } from "./ir.ts";
import { type FaultHandler, KernelArray } from "./memory.ts";
import { Recorder, recorder } from "./recorder.ts";
import { compare, convert } from "./values.ts";

export interface KernelDefinition {
  readonly name: string;
  /** The type that vectors mostly hold. It sets the lane count, and the type of untyped fractions. */
  readonly dtype?: DType;
  /** A lane count for every device, where results depend on it. */
  readonly lanes?: number;
  readonly groupSize?: number;
  /** Skip accesses that are out of bounds, and report the first in the argument `FAULT_ARGUMENT`. */
  readonly checked?: boolean;
  /**
   * The key of its program means the same in every process, so it holds no counter and stands for no user's code.
   * A later process may then take it from the cache without recording it, which is most of the start of a long kernel.
   */
  readonly lasting?: boolean;
  readonly body: (k: Builder) => void;
}

/** Three int32: whether an access was out of bounds, the id of its memory, and its index. */
export const FAULT_ARGUMENT = "fault report";

/** What `k.lanes` will be, for planning a launch. */
export function lanesOf(
  { vectorBytes }: Target,
  { lanes, dtype = "float32" }: Pick<KernelDefinition, "lanes" | "dtype">,
): number {
  return lanes ?? Math.max(1, vectorBytes / Math.max(4, byteSize(dtype)));
}

/** What `k.groupSize` will be, for planning a launch. */
export function groupSizeOf(
  { schedule }: Target,
  { groupSize = 256 }: Pick<KernelDefinition, "groupSize"> = {},
): number {
  return schedule === "groups" ? groupSize : 1;
}

export function recordKernel(definition: KernelDefinition, target: Target): KernelIR {
  const { name, dtype = "float32" } = definition;
  const [lanes, groupSize] = [lanesOf(target, definition), groupSizeOf(target, definition)];
  const into = new Recorder(name, target, lanes, dtype === "float64" ? dtype : "float32");
  const body = into.record(() =>
    definition.body(new Builder(groupSize, definition.checked ? reporter() : undefined)),
  );
  return {
    name,
    lanes,
    groupSize,
    memories: into.memories,
    uniforms: into.uniforms,
    locals: into.locals,
    body,
  };
}

function reporter(): FaultHandler {
  const report = new KernelArray(
    recorder().memory({ space: "buffer", name: FAULT_ARGUMENT, dtype: "int32", length: 0, writable: true }),
  );
  return (memory, index) =>
    when(compare("eq", report.atomic("exchange", 0, 1), 0), () => {
      report.store(1, memory.id);
      report.store(2, convert(index, "int32"));
    });
}
