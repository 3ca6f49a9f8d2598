// C helpers that load and store.
import { byteSize, type DType } from "../../../../core/dtypes.ts";
import type { Scalar } from "../../../language/ir.ts";
import {
  eachLane,
  GCC,
  has,
  hasVectors,
  type Prelude,
  signedOfSize,
  type Variant,
  widthSuffix,
} from "../prelude.ts";
import { bitmask } from "./lanes.ts";

/** Streams where the address is aligned, and stores plainly elsewhere. */
export function streamingStore(c: Prelude, dtype: DType, lanes: number): string {
  const [vector, bytes] = [c.type(dtype, lanes), lanes * byteSize(dtype)];
  const ifAligned = (store: string): string =>
    `typedef long long aligned __attribute__((vector_size(${bytes}))); if ((__UINTPTR_TYPE__)p % ${bytes} == 0) ${store}; else *(${vector} *)p = x;`;
  const builtins: Variant[] = [
    [
      `${GCC} && ${hasVectors(bytes)}`,
      ifAligned(`__builtin_ia32_movntdq${widthSuffix(bytes)}(p, (aligned)x)`),
    ],
    [has("clang", "SSE2"), ifAligned("__builtin_nontemporal_store((aligned)x, (aligned *)p)")],
  ];
  return c.helper(
    `void stream_${vector}(void *p, ${vector} x)`,
    bytes >= 16 ? builtins : [],
    `*(${vector} *)p = x;`,
  );
}

/** Makes streamed stores visible to other threads. */
export function fence(c: Prelude): string {
  return c.helper("void fence(void)", [[has("SSE2"), "__builtin_ia32_sfence();"]], "");
}

/** Reads nothing in the lanes that the mask leaves out, and gives 0 there. */
export function maskedLoad(c: Prelude, dtype: DType, maskType: Scalar, lanes: number): string {
  const { vector, element, mask, bits, avx512, avx2 } = masked(c, dtype, maskType, lanes);
  const variants: Variant[] = [];
  if (avx512)
    variants.push([
      avx512.when,
      `return (${vector})__builtin_ia32_load${avx512.name}((void *)p, (${avx512.type}){0}, ${bits});`,
    ]);
  if (avx2) variants.push([has("AVX2"), `return (${vector})__builtin_ia32_maskload${avx2}((void *)p, m);`]);
  return c.helper(
    `${vector} load_${vector}(const ${element} *p, ${mask} m)`,
    variants,
    `${vector} x = {0}; ${eachLane(lanes)} if (m[n]) x[n] = p[n]; return x;`,
  );
}

export function maskedStore(c: Prelude, dtype: DType, maskType: Scalar, lanes: number): string {
  const { vector, element, mask, bits, avx512, avx2 } = masked(c, dtype, maskType, lanes);
  const variants: Variant[] = [];
  if (avx512)
    variants.push([
      avx512.when,
      `__builtin_ia32_store${avx512.name}((void *)p, (${avx512.type})x, ${bits});`,
    ]);
  if (avx2) variants.push([has("AVX2"), `__builtin_ia32_maskstore${avx2}((void *)p, m, (${mask})x);`]);
  return c.helper(
    `void store_${vector}(${element} *p, ${vector} x, ${mask} m)`,
    variants,
    `${eachLane(lanes)} if (m[n]) p[n] = x[n];`,
  );
}

interface MaskedAccess {
  readonly vector: string;
  readonly element: string;
  readonly mask: string;
  readonly bits: string;
  readonly avx512?: { readonly when: string; readonly name: string; readonly type: string };
  readonly avx2?: string;
}

function masked(c: Prelude, dtype: DType, maskType: Scalar, lanes: number): MaskedAccess {
  const size = byteSize(dtype);
  const bytes = lanes * size;
  const mode = { 1: "qi", 2: "hi", 4: "si", 8: "di" }[size];
  const avx512 = {
    when: has("AVX512VL", "AVX512BW"),
    name: `dqu${mode}${8 * bytes}_mask`,
    type: size === 1 ? c.chars(lanes) : c.type(signedOfSize(size), lanes),
  };
  return {
    vector: c.type(dtype, lanes),
    element: c.type(dtype),
    mask: c.type(maskType, lanes),
    bits: `${bitmask(c, maskType, lanes)}(m)`,
    avx512: bytes >= 16 ? avx512 : undefined,
    avx2:
      size >= 4 && (bytes === 16 || bytes === 32)
        ? `${size === 4 ? "d" : "q"}${widthSuffix(bytes)}`
        : undefined,
  };
}
