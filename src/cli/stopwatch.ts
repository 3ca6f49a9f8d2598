import { compileMilliseconds } from "../devices/trace.ts";

/** Measures seconds, less those spent compiling. */
export function stopwatch(): () => number {
  const clock = (): number => (performance.now() - compileMilliseconds()) / 1000;
  const start = clock();
  return () => clock() - start;
}
