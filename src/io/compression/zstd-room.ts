// The portable zstd is WebAssembly with a memory of its own, for which a limit on address space leaves little room.
import { platform } from "#compression";
import { host } from "#threads";
import { fail } from "../../core/errors.ts";

export function workersHaveRoomForZstd(): boolean {
  return !host.crampedAdvice() || platform.libraries().zstd !== undefined;
}

export function refuseWithoutZstd(error: unknown): never {
  const advice = host.crampedAdvice();
  if (!advice) throw error;
  return fail(
    "OUT_OF_MEMORY",
    `The system has no libzstd, and the portable one cannot start. ${advice}`,
    error,
  );
}
