import { fail } from "../../../core/errors.ts";
import type { Backend } from "../backend.ts";

export async function openNative(_threads: number): Promise<Backend> {
  return fail("DEVICE_UNAVAILABLE", "The native device is unavailable: it runs only in Node.");
}
