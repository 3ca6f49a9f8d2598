// The types of results.

import { checkChoice } from "../core/checks.ts";
import { type DType, type FloatType, floatTypeFor } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { Call } from "../engine/arrays/call.ts";
import { realOf } from "../engine/memory/transfer.ts";
import { pixelsOf } from "./grid.ts";
import { isWide } from "./kernels/pixels.ts";

/** That of pixel indices. Only a GPU gives uint32, from nside 13378 to 18918. */
export type PixelType = "int32" | "uint32" | "int64";

/** The narrowest that holds every index, unless the caller asks for a wider one. */
export function pixelTypeFor(call: Call, nside: number, wanted: unknown): PixelType {
  const { has64Bit } = call.backend.target;
  if (isWide(nside) && !has64Bit) {
    const cause = `Pixel indices at nside ${nside} need 64 bits, which ${call.device.name} does not have`;
    fail("UNSUPPORTED_DTYPE", `${cause}. Use a CPU device.`);
  }
  const narrowest = pixelsOf(nside) < 2 ** 31 ? "int32" : has64Bit ? "int64" : "uint32";
  const dtype = checkChoice(`At nside ${nside}, dtype`, wanted ?? narrowest, [
    ...new Set([narrowest, "int64"] as const),
  ]);
  call.checkDType("The result", dtype);
  return dtype;
}

/** The precision of angles: float64 wherever the device has it. */
export function realType(call: Call): FloatType {
  return realOf(call.backend.target);
}

export function checkFloatType(wanted: unknown, given: DType): FloatType {
  return checkChoice("dtype", wanted ?? floatTypeFor([given]), ["float32", "float64"]);
}
