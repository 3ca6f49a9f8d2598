// Types and helper functions for generated C, each written only if it is used. Helpers try x86 builtins behind
// `#if` and otherwise go lane by lane, which any GCC or Clang can compile.
import { byteSize, type DType, isFloat } from "../../core/dtypes.ts";
import { times } from "../../core/numbers.ts";
import type { ExtremeOp, Scalar } from "../../language/ir.ts";

const ELEMENTS: Readonly<Record<DType, string>> = {
  int8: "signed char",
  uint8: "unsigned char",
  int16: "short",
  uint16: "unsigned short",
  int32: "int",
  uint32: "unsigned",
  int64: "long long",
  uint64: "unsigned long long",
  float32: "float",
  float64: "double",
};

export type FloatFunction = "sqrt" | "floor" | "ceil" | "trunc" | "rint";
const ROUNDING_MODES = { rint: 8, floor: 9, ceil: 10, trunc: 11 } as const;

/** A preprocessor condition and the code to use under it. */
type Variant = readonly [condition: string, code: string];

const GCC = "!defined(__clang__)";
const has = (...features: string[]): string => features.map((name) => `defined(__${name}__)`).join(" && ");
const HAS_SHUFFLEVECTOR = `${has("clang")} || __GNUC__ >= 12`;
const hasVectors = (bytes: number): string => has(bytes === 64 ? "AVX512F" : bytes === 32 ? "AVX" : "SSE4_1");
const widthSuffix = (bytes: number): string => (bytes === 16 ? "" : String(8 * bytes));

/** For each mask of eight words, the numbers of the true ones as bytes, then 255s. */
const KEPT_WORDS = times(256, (mask) => {
  const kept = times(8, (word) => word).filter((word) => mask & (1 << word));
  return `0x${times(8, (n) => `${kept[7 - n] ?? "ff"}`.padStart(2, "0")).join("")}`;
}).join(", ");

export function elementOf(type: Scalar | DType): DType {
  return type === "bool" ? "int32" : type === "bool64" ? "int64" : type;
}

export function signedOfSize(bytes: number): DType {
  return `int${8 * bytes}` as DType;
}

export class Prelude {
  readonly #declarations = new Map<string, string>();

  text(): string {
    return [...this.#declarations.values()].join("\n");
  }

  /** Vectors are declared with the alignment of their elements, so that they load from anywhere. */
  type(type: Scalar | DType, lanes = 1): string {
    const element = elementOf(type);
    const name = `${element[0]}${8 * byteSize(element)}${lanes > 1 ? `x${lanes}` : ""}`;
    const vector = ` __attribute__((vector_size(${lanes * byteSize(element)}), aligned(${byteSize(element)})))`;
    this.#declarations.set(name, `typedef ${ELEMENTS[element]} ${name}${lanes > 1 ? vector : ""};`);
    return name;
  }

  floatFunction(name: FloatFunction, type: DType, lanes: number): string {
    const scalar = `__builtin_${name}${type === "float32" ? "f" : ""}`;
    if (lanes === 1) return scalar;
    const [vector, bytes, p] = [
      this.type(type, lanes),
      lanes * byteSize(type),
      type === "float32" ? "ps" : "pd",
    ];
    const width = widthSuffix(bytes);
    const [wide, narrow] =
      name === "sqrt"
        ? [`sqrt${p}512_mask(x, x, -1, 4)`, `sqrt${p}${width}(x)`]
        : [
            `rndscale${p}_mask(x, ${ROUNDING_MODES[name]}, x, -1, 4)`,
            `round${p}${width}(x, ${ROUNDING_MODES[name]})`,
          ];
    const builtin: Variant = [
      `${GCC} && ${hasVectors(bytes)}`,
      `return __builtin_ia32_${bytes === 64 ? wide : narrow};`,
    ];
    return this.#helper(
      `${vector} ${name}_${vector}(${vector} x)`,
      bytes >= 16 ? [builtin] : [],
      `${eachLane(lanes)} x[n] = ${scalar}(x[n]); return x;`,
    );
  }

  extreme(name: ExtremeOp, type: DType, lanes: number): string {
    const [vector, bytes] = [this.type(type, lanes), lanes * byteSize(type)];
    const [instruction, order] = name === "least" ? ["min", "<"] : ["max", ">"];
    const signature = `${vector} ${name}_${vector}(${vector} a, ${vector} b)`;
    if (lanes === 1) return this.#helper(signature, [], `return a ${order} b ? a : b;`);
    const rest = bytes === 64 ? "512_mask(a, b, a, -1, 4)" : `${widthSuffix(bytes)}(a, b)`;
    const mask = this.type(signedOfSize(byteSize(type)), lanes);
    const ofIntegers = `p${instruction}${type === "int32" ? "s" : "u"}d${8 * bytes}${bytes === 64 ? `_mask((${mask})a, (${mask})b, (${mask})a, -1)` : `((${mask})a, (${mask})b)`}`;
    const ofFloats = `${instruction}${type === "float32" ? "ps" : "pd"}${rest}`;
    const builtin = `return (${vector})__builtin_ia32_${isFloat(type) ? ofFloats : ofIntegers};`;
    return this.#helper(
      signature,
      bytes >= 16 ? [[`${GCC} && ${bytes === 32 ? has("AVX2") : hasVectors(bytes)}`, builtin]] : [],
      `${mask} m = a ${order} b; return (${vector})((m & (${mask})a) | (~m & (${mask})b));`,
    );
  }

  blend(dtype: DType, maskType: Scalar, lanes: number): string {
    const [vector, mask, size] = [this.type(dtype, lanes), this.type(maskType, lanes), byteSize(dtype)];
    const [bytes, floats] = [lanes * size, this.type(size === 4 ? "float32" : "float64", lanes)];
    const builtin = `__builtin_ia32_blendvp${size === 4 ? "s" : "d"}${widthSuffix(bytes)}`;
    const fast = `return (${vector})${builtin}((${floats})no, (${floats})yes, (${floats})m);`;
    return this.#helper(
      `${vector} blend_${vector}(${mask} m, ${vector} yes, ${vector} no)`,
      bytes === 16 || bytes === 32 ? [[`${GCC} && ${has("AVX2")}`, fast]] : [],
      `return (${vector})((m & (${mask})yes) | (~m & (${mask})no));`,
    );
  }

  compress(dtype: DType, maskType: Scalar, lanes: number): string {
    const { vector, element, mask, bits } = this.#masked(dtype, maskType, lanes);
    const [size, bytes] = [byteSize(dtype), lanes * byteSize(dtype)];
    const variants: Variant[] = [];
    if (bytes >= 16) {
      const builtin = `__builtin_ia32_compress${size === 4 ? "si" : "di"}${8 * bytes}_mask`;
      variants.push([has("AVX512VL"), `return (${vector})${builtin}((${mask})x, (${mask}){0}, ${bits});`]);
    }
    if (bytes === 32) {
      // The mask looks up the words to pick, with -1 for none.
      const [words, floats, picks] = [this.type("int32", 8), this.type("float32", 8), this.type("int64", 2)];
      const widen = `__builtin_ia32_pmovsxbd256((${this.#chars(16)})(${picks}){kept_words[__builtin_ia32_movmskps256((${floats})m)]})`;
      this.#declarations.set("kept_words", `static const long long kept_words[] = {${KEPT_WORDS}};`);
      variants.push([
        `${GCC} && ${has("AVX2")}`,
        `${words} from = ${widen}; return (${vector})(__builtin_ia32_permvarsi256((${words})x, from) & ~(from >> 31));`,
      ]);
    }
    return this.#helper(
      `${vector} compress_${vector}(${vector} x, ${mask} m)`,
      variants,
      `${element} kept[${lanes}] = {0}; int count = 0; ${eachLane(lanes)} { kept[count] = m[n] ? x[n] : 0; count -= m[n]; } return *(${vector} *)kept;`,
    );
  }

  bitmask(type: Scalar, lanes: number): string {
    const size = byteSize(elementOf(type));
    const [mask, bytes] = [this.type(type, lanes), lanes * size];
    const floats = this.type(size === 4 ? "float32" : "float64", lanes);
    const builtin: Variant =
      bytes === 64
        ? [has("AVX512DQ"), `return __builtin_ia32_cvt${size === 4 ? "d" : "q"}2mask512(m);`]
        : [
            hasVectors(bytes),
            `return __builtin_ia32_movmskp${size === 4 ? "s" : "d"}${widthSuffix(bytes)}((${floats})m);`,
          ];
    return this.#helper(
      `unsigned bitmask_${mask}(${mask} m)`,
      bytes >= 16 ? [builtin] : [],
      `unsigned bits = 0; ${eachLane(lanes)} bits |= (m[n] & 1) << n; return bits;`,
    );
  }

  /** Streams where the address is aligned, and stores plainly elsewhere. */
  stream(dtype: DType, lanes: number): string {
    const [vector, bytes] = [this.type(dtype, lanes), lanes * byteSize(dtype)];
    const ifAligned = (store: string): string =>
      `typedef long long aligned __attribute__((vector_size(${bytes}))); if ((__UINTPTR_TYPE__)p % ${bytes} == 0) ${store}; else *(${vector} *)p = x;`;
    const builtins: Variant[] = [
      [
        `${GCC} && ${hasVectors(bytes)}`,
        ifAligned(`__builtin_ia32_movntdq${widthSuffix(bytes)}(p, (aligned)x)`),
      ],
      [has("clang", "SSE2"), ifAligned("__builtin_nontemporal_store((aligned)x, (aligned *)p)")],
    ];
    return this.#helper(
      `void stream_${vector}(void *p, ${vector} x)`,
      bytes >= 16 ? builtins : [],
      `*(${vector} *)p = x;`,
    );
  }

  /** Makes streamed stores visible to other threads. */
  fence(): string {
    return this.#helper("void fence(void)", [[has("SSE2"), "__builtin_ia32_sfence();"]], "");
  }

  /** Reads nothing in the lanes that the mask leaves out, and gives 0 there. */
  maskedLoad(dtype: DType, maskType: Scalar, lanes: number): string {
    const { vector, element, mask, bits, avx512, avx2 } = this.#masked(dtype, maskType, lanes);
    const variants: Variant[] = [];
    if (avx512)
      variants.push([
        avx512.when,
        `return (${vector})__builtin_ia32_load${avx512.name}((void *)p, (${avx512.type}){0}, ${bits});`,
      ]);
    if (avx2) variants.push([has("AVX2"), `return (${vector})__builtin_ia32_maskload${avx2}((void *)p, m);`]);
    return this.#helper(
      `${vector} load_${vector}(const ${element} *p, ${mask} m)`,
      variants,
      `${vector} x = {0}; ${eachLane(lanes)} if (m[n]) x[n] = p[n]; return x;`,
    );
  }

  maskedStore(dtype: DType, maskType: Scalar, lanes: number): string {
    const { vector, element, mask, bits, avx512, avx2 } = this.#masked(dtype, maskType, lanes);
    const variants: Variant[] = [];
    if (avx512)
      variants.push([
        avx512.when,
        `__builtin_ia32_store${avx512.name}((void *)p, (${avx512.type})x, ${bits});`,
      ]);
    if (avx2) variants.push([has("AVX2"), `__builtin_ia32_maskstore${avx2}((void *)p, m, (${mask})x);`]);
    return this.#helper(
      `void store_${vector}(${element} *p, ${vector} x, ${mask} m)`,
      variants,
      `${eachLane(lanes)} if (m[n]) p[n] = x[n];`,
    );
  }

  /** GCC would change the size of lanes a half or a lane at a time, and often by way of the stack. */
  convert(from: DType, to: DType, lanes: number): string {
    const [source, target] = [this.type(from, lanes), this.type(to, lanes)];
    const bytes = lanes * Math.max(byteSize(from), byteSize(to));
    const builtin = bytes >= 16 ? this.#resize(from, to, lanes, bytes) : undefined;
    const when = `${GCC} && ${has(bytes === 64 ? "AVX512F" : bytes === 32 ? "AVX2" : "SSE4_1")}`;
    // From bytes it does better in two steps.
    const start =
      byteSize(from) === 1
        ? `__builtin_convertvector(x, ${this.type(from.replace("8", "16") as DType, lanes)})`
        : "x";
    return this.#helper(
      `${target} ${source}_to_${target}(${source} x)`,
      builtin ? [[when, `return (${target})${builtin};`]] : [],
      `return __builtin_convertvector(${start}, ${target});`,
    );
  }

  /** The x86 builtin that converts `x`, if one is better than GCC's own code. `bytes` is the size of the wider side. */
  #resize(from: DType, to: DType, lanes: number, bytes: number): string | undefined {
    const [before, after] = [byteSize(from), byteSize(to)];
    const call = (name: string, argument: string, result: DType, rounding = ""): string =>
      bytes === 64
        ? `__builtin_ia32_${name}512_mask(${argument}, (${this.type(result, lanes)}){0}, -1${rounding})`
        : `__builtin_ia32_${name}${8 * bytes}(${argument})`;
    const extend = from.startsWith("u") ? "pmovzx" : "pmovsx";
    if (before === 1 && after === 4) {
      const words =
        lanes === 4 ? `(${this.type("int32", 4)}){(int)x}` : `(${this.type("int64", 2)}){(long long)x}`;
      return call(`${extend}bd`, `(${this.#chars(16)})${lanes === 16 ? "x" : words}`, "int32");
    }
    if (before === 4 && after === 1 && bytes < 64) {
      const [chars, words] = [this.#chars(bytes), this.type("int32", lanes)];
      const picked = `(${words})__builtin_ia32_pshufb${8 * bytes}((${chars})x, (${chars})((${words}){0} + 0x0c080400))`;
      if (lanes === 4) return `(${picked})[0]`;
      return `((${this.type("int64", 4)})__builtin_ia32_permvarsi256(${picked}, (${words}){0, 4}))[0]`;
    }
    if (before !== 4 || after !== 8 || bytes === 16) return undefined;
    if (isFloat(from)) return isFloat(to) ? call("cvtps2pd", "x", to, ", 4") : undefined;
    const words = `(${this.type("int32", lanes)})x`;
    if (isFloat(to)) return from === "int32" ? call("cvtdq2pd", words, to) : undefined;
    return call(`${extend}dq`, words, "int64");
  }

  /** `lanes` is that of the result. */
  half(type: Scalar, lanes: number, upper: boolean): string {
    const [whole, half] = [this.type(type, 2 * lanes), this.type(type, lanes)];
    const picks = times(lanes, (n) => (upper ? lanes + n : n));
    return this.#helper(
      `${half} ${upper ? "upper" : "lower"}_${whole}(${whole} x)`,
      [[HAS_SHUFFLEVECTOR, `return __builtin_shufflevector(x, x, ${picks});`]],
      `return (${half}){${picks.map((n) => `x[${n}]`)}};`,
    );
  }

  join(type: Scalar, lanes: number): string {
    const [whole, half] = [this.type(type, lanes), this.type(type, lanes / 2)];
    const lanesOf = (name: string): string[] => times(lanes / 2, (n) => `${name}[${n}]`);
    return this.#helper(
      `${whole} join_${whole}(${half} a, ${half} b)`,
      [[HAS_SHUFFLEVECTOR, `return __builtin_shufflevector(a, b, ${times(lanes, (n) => n)});`]],
      `return (${whole}){${lanesOf("a")}, ${lanesOf("b")}};`,
    );
  }

  shuffle(): string {
    const lines = [
      `#if ${HAS_SHUFFLEVECTOR}`,
      "#define SHUFFLE(picks, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)",
      "#else",
      "#define SHUFFLE(picks, a, b, ...) __builtin_shuffle(a, b, (picks){__VA_ARGS__})",
      "#endif",
    ];
    this.#declarations.set("SHUFFLE", lines.join("\n"));
    return "SHUFFLE";
  }

  #masked(dtype: DType, maskType: Scalar, lanes: number): MaskedAccess {
    const size = byteSize(dtype);
    const bytes = lanes * size;
    const mode = { 1: "qi", 2: "hi", 4: "si", 8: "di" }[size];
    const avx512 = {
      when: has("AVX512VL", "AVX512BW"),
      name: `dqu${mode}${8 * bytes}_mask`,
      type: size === 1 ? this.#chars(lanes) : this.type(signedOfSize(size), lanes),
    };
    return {
      vector: this.type(dtype, lanes),
      element: this.type(dtype),
      mask: this.type(maskType, lanes),
      bits: `${this.bitmask(maskType, lanes)}(m)`,
      avx512: bytes >= 16 ? avx512 : undefined,
      avx2:
        size >= 4 && (bytes === 16 || bytes === 32)
          ? `${size === 4 ? "d" : "q"}${widthSuffix(bytes)}`
          : undefined,
    };
  }

  /** The builtins take vectors of plain char, which is a third type. */
  #chars(lanes: number): string {
    const name = `charx${lanes}`;
    this.#declarations.set(name, `typedef char ${name} __attribute__((vector_size(${lanes})));`);
    return name;
  }

  #helper(signature: string, variants: readonly Variant[], portable: string): string {
    const name = (/(\w+)\(/.exec(signature) as RegExpExecArray)[1];
    const choices = variants.map(
      ([condition, code], n) => `#${n === 0 ? "if" : "elif"} ${condition}\n  ${code}\n`,
    );
    const body = choices.length > 0 ? `${choices.join("")}#else\n  ${portable}\n#endif` : `  ${portable}`;
    this.#declarations.set(name, `static inline ${signature} {\n${body}\n}`);
    return name;
  }
}

interface MaskedAccess {
  readonly vector: string;
  readonly element: string;
  readonly mask: string;
  readonly bits: string;
  readonly avx512?: { readonly when: string; readonly name: string; readonly type: string };
  readonly avx2?: string;
}

function eachLane(lanes: number): string {
  return `for (int n = 0; n < ${lanes}; n++)`;
}
