// Memory of a caller that launches read in place.
import type { DeviceBuffer, Launch } from "../backend.ts";
import { type CpuAllocator, type CpuBuffer, viewOf } from "./memory.ts";

/** Nanoseconds of a job that pay for copying one byte into fresh pages, at about 2% of its time. */
const WORK_PER_COPIED_BYTE = 15;

export function lentTo(launches: readonly Launch[]): CpuBuffer[] {
  const lent: CpuBuffer[] = [];
  for (const { buffers } of launches)
    for (const buffer of buffers as readonly CpuBuffer[])
      if (buffer.isLent && !lent.includes(buffer)) lent.push(buffer);
  return lent;
}

/** Lent memory ties up the main thread, so a job of `duration` nanoseconds that dwarfs a copy of it gets one. */
export async function withCheapCopies(
  allocator: CpuAllocator,
  launches: readonly Launch[],
  duration: number,
  run: (launches: readonly Launch[]) => Promise<void>,
): Promise<void> {
  const lent = lentTo(launches);
  const bytes = lent.reduce((sum, buffer) => sum + buffer.bytes, 0);
  if (bytes === 0 || bytes * WORK_PER_COPIED_BYTE > duration) return run(launches);
  const copies = new Map<DeviceBuffer, CpuBuffer>();
  try {
    for (const buffer of lent) {
      const copy = buffer.bytes < 2 ** 32 ? allocator.allocate(buffer.bytes) : undefined;
      if (!copy) continue;
      copies.set(buffer, copy);
      await allocator.write(copy, viewOf(buffer, "uint8", 0, buffer.bytes));
    }
    await run(
      launches.map((launch) => ({
        ...launch,
        buffers: launch.buffers.map((each) => copies.get(each) ?? each),
      })),
    );
  } finally {
    for (const copy of copies.values()) allocator.free(copy);
  }
}
