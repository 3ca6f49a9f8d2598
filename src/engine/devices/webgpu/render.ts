// Renders a kernel as a WGSL compute shader. Each invocation is one task, and vectors become several scalars.
import { byteSize, isFloat } from "../../../core/dtypes.ts";
import { fail } from "../../../core/errors.ts";
import {
  bitsOf,
  buffersOf,
  isBool,
  type KernelIR,
  type Memory,
  registerType,
  type Scalar,
  type Store,
  type Value,
} from "../../language/ir.ts";
import { lower } from "../../language/lower.ts";
import { INFIX, indent, SourceWriter, withOffset } from "../source-writer.ts";
import { operandToHide } from "./algebra.ts";

/** The uniform block is 32-bit words: a zero that the compiler cannot see, the item count, then the kernel's own. */
export const HEADER_WORDS = 2;

export function uniformBytes(kernel: KernelIR): number {
  return 16 * Math.ceil((HEADER_WORDS + kernel.uniforms.length) / 4);
}

export function renderWgsl(kernel: KernelIR): string {
  return new WgslWriter(lower(kernel, 0, () => false)).text();
}

const FUNCTIONS: Readonly<Record<string, string>> = {
  sqrt: "sqrt",
  floor: "floor",
  ceil: "ceil",
  trunc: "trunc",
  rint: "round",
  least: "min",
  greatest: "max",
  clz: "countLeadingZeros",
  ctz: "countTrailingZeros",
  popcount: "countOneBits",
};
const ATOMICS = { add: "atomicAdd", and: "atomicAnd", or: "atomicOr", exchange: "atomicExchange" } as const;

/** The same float, but the compiler cannot tell. */
function hidden(float: string): string {
  return `bitcast<f32>(bitcast<u32>(${float}) ^ zero)`;
}

/** WGSL has no narrow types, so buffers hold them several to a word. */
function isPacked({ space, dtype }: Memory): boolean {
  return space === "buffer" && byteSize(dtype) < 4;
}

function isAtomic(memory: Memory): boolean {
  return memory.atomic || (isPacked(memory) && memory.writable);
}

class WgslWriter extends SourceWriter {
  protected readonly loopKeyword = "loop";
  protected readonly barrier = ["storageBarrier();", "workgroupBarrier();"];
  /** Constants are bound with `let`, since WGSL rejects constant expressions that overflow or are not finite. */
  readonly #constants = new Map<string, string>();

  constructor(readonly kernel: KernelIR) {
    super();
  }

  text(): string {
    const { kernel } = this;
    const word = (n: number): string => `words[${n >> 2}][${n & 3}]`;
    const bindings = buffersOf(kernel).map((memory, n) => {
      const access = memory.writable ? "read_write" : "read";
      return `@group(0) @binding(${n + 1}) var<storage, ${access}> m${memory.id}: array<${this.#element(memory)}>;`;
    });
    const arrays = (space: Memory["space"], keyword: string): string[] =>
      kernel.memories
        .filter((memory) => memory.space === space)
        .map((memory) => `${keyword} m${memory.id}: array<${this.#element(memory)}, ${memory.length}>;`);
    const locals = kernel.locals.map((local) => `var ${this.name("x", local)}: ${this.#type(local.type)};`);
    const body = this.block(kernel.body);
    const opening = [
      `let zero = ${word(0)};`,
      `let size = ${word(1)};`,
      `let first = min(size, ((group.y * groups.x + group.x) * ${kernel.groupSize} + place) * ${kernel.lanes});`,
      "let begin = i32(first);",
      `let end = i32(min(size, first + ${kernel.lanes}));`,
      "let member = i32(place);",
      ...kernel.uniforms.map(
        ({ type }, n) => `let p${n} = bitcast<${this.#type(type)}>(${word(HEADER_WORDS + n)});`,
      ),
      ...[...this.#constants].map(([literal, name]) => `let ${name} = ${literal};`),
      ...arrays("private", "var"),
      ...locals,
    ];
    return [
      `@group(0) @binding(0) var<uniform> words: array<vec4u, ${uniformBytes(kernel) / 16}>;`,
      ...bindings,
      ...arrays("group", "var<workgroup>"),
      "",
      "// Drivers assume that NaN never occurs, so only the bits can tell.",
      "fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }",
      "",
      `@compute @workgroup_size(${kernel.groupSize})`,
      "fn run(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,",
      "       @builtin(local_invocation_index) place: u32) {",
      ...indent(opening),
      ...body,
      "}",
      "",
    ].join("\n");
  }

  #type(type: Scalar): string {
    if (isBool(type)) return "bool";
    if (bitsOf(type) === 32) return `${type[0]}32`;
    return fail(
      "UNSUPPORTED_DTYPE",
      `"${this.kernel.name}" computes in ${type}, which webgpu lacks. Use 32 bits, or a CPU device.`,
    );
  }

  #element(memory: Memory): string {
    const type = isPacked(memory) ? "u32" : this.#type(registerType(memory.dtype));
    return isAtomic(memory) ? `atomic<${type}>` : type;
  }

  protected operand(value: Value): string {
    if (value.op === "uniform") return `p${value.slot}`;
    if (value.op === "builtin") return value.name;
    if (value.op !== "constant") return this.name("v", value);
    const literal = this.#literal(value.type, Number(value.value));
    const name = this.#constants.get(literal) ?? `c${this.#constants.size}`;
    this.#constants.set(literal, name);
    return name;
  }

  #literal(type: Scalar, number: number): string {
    const name = this.#type(type);
    if (name === "bool") return String(number !== 0);
    if (name !== "f32") return `${name}(${number})`;
    if (Math.abs(number) >= 2 ** -126 && Math.abs(number) < 2 ** 127) return `${number.toExponential()}f`;
    // Zero is hidden too, or drivers would make 0 of `x * 0`, `x / 0` and `x * (a < b)` whatever `x` is.
    return `bitcast<f32>(zero ^ 0x${new Uint32Array(Float32Array.of(number).buffer)[0].toString(16)}u)`;
  }

  protected define(value: Value): string[] {
    const mask = value.op === "load" ? value.args[1] : undefined;
    const [expression, name] = [this.#expression(value), this.name("v", value)];
    // WGSL keeps every access within its buffer, so a masked load may happen and be dropped.
    if (mask)
      return [`let ${name} = select(${this.#type(value.type)}(), ${expression}, ${this.operand(mask)});`];
    return [`let ${name}: ${this.#type(value.type)} = ${expression};`];
  }

  #expression(value: Value): string {
    const hiddenAt = value.args.indexOf(operandToHide(value) as Value);
    const [a, b, c] = value.args.map((arg, n) =>
      n === hiddenAt ? hidden(this.operand(arg)) : this.operand(arg),
    );
    const ofFloats = value.args.length > 0 && isFloat(value.args[0].type);
    switch (value.op) {
      case "read":
        return this.name("x", value.local);
      case "load":
        return this.#load(value.memory, withOffset(a, value.offset));
      case "atomic":
        return `${ATOMICS[value.action]}(&m${value.memory.id}[${a}], ${b})`;
      case "opaque":
        return hidden(a);
      case "neg":
        return `bitcast<f32>(bitcast<u32>(${a}) ^ 0x80000000u)`;
      case "not":
        return `!${a}`;
      case "isNaN":
        return `is_nan(${a})`;
      case "select":
        return `select(${c}, ${b}, ${a})`;
      case "convert":
        return `${this.#type(value.type)}(${a})`;
      case "bitcast":
        return `bitcast<${this.#type(value.type)}>(${a})`;
      case "shl":
      case "shr":
        return `${a} ${INFIX[value.op]} u32(${b})`;
      // Without the tests of bits, drivers also turn compare-and-select into their own min and max, which drop NaN.
      case "eq":
      case "lt":
      case "le":
        return `(${a} ${INFIX[value.op]} ${b})${ofFloats ? ` & !(is_nan(${a}) | is_nan(${b}))` : ""}`;
      case "ne":
        return `(${a} != ${b})${ofFloats ? ` | is_nan(${a}) | is_nan(${b})` : ""}`;
      default:
        if (!FUNCTIONS[value.op]) return `${a} ${INFIX[value.op]} ${b}`;
        return `${FUNCTIONS[value.op]}(${b ? `${a}, ${b}` : a})`;
    }
  }

  #load(memory: Memory, index: string): string {
    const { word, shift, bits } = locate(memory, index);
    const stored = isAtomic(memory) ? `atomicLoad(&${word})` : word;
    return bits === 32
      ? stored
      : `extractBits(${this.#type(registerType(memory.dtype))}(${stored}), ${shift}, ${bits}u)`;
  }

  protected store({ memory, index, offset, value }: Store): string[] {
    const { word, shift, bits } = locate(memory, withOffset(this.operand(index), offset));
    const stored = this.operand(value);
    if (!isPacked(memory))
      return [memory.atomic ? `atomicStore(&${word}, ${stored});` : `${word} = ${stored};`];
    return [
      `atomicAnd(&${word}, insertBits(0xffffffffu, 0u, ${shift}, ${bits}u));`,
      `atomicOr(&${word}, insertBits(0u, u32(${stored}), ${shift}, ${bits}u));`,
    ];
  }

  protected prefetch(): string[] {
    return [];
  }
}

function locate(memory: Memory, index: string): { word: string; shift: string; bits: number } {
  const bits = Math.min(32, 8 * byteSize(memory.dtype));
  if (!isPacked(memory)) return { word: `m${memory.id}[${index}]`, shift: "0u", bits };
  return {
    word: `m${memory.id}[u32(${index}) / ${32 / bits}u]`,
    shift: `u32(${index}) % ${32 / bits}u * ${bits}u`,
    bits,
  };
}
