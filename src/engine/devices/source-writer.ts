// The statement structure that C and WGSL share.
import type { Statement, Store, Value } from "../language/ir.ts";

type Prefetch = Extract<Statement, { kind: "prefetch" }>;

/** Every name in the output is generated here, so no text of a user's reaches a compiler. */
export abstract class SourceWriter {
  readonly #names = new Map<object, string>();

  protected abstract readonly loopKeyword: string;
  protected abstract readonly barrier: string[];
  protected readonly unlikely = (test: string): string => test;
  protected abstract operand(value: Value): string;
  protected abstract define(value: Value): string[];
  protected abstract store(store: Store): string[];
  protected abstract prefetch(prefetch: Prefetch): string[];

  /** Numbered in order of first use, so that equal kernels give equal text. */
  protected name(prefix: string, of: object): string {
    const name = this.#names.get(of) ?? `${prefix}${this.#names.size}`;
    this.#names.set(of, name);
    return name;
  }

  protected block(statements: readonly Statement[]): string[] {
    return indent(statements.flatMap((statement) => this.#statement(statement)));
  }

  #statement(statement: Statement): string[] {
    switch (statement.kind) {
      case "let":
        return this.define(statement.value);
      case "assign":
        return [`${this.name("x", statement.local)} = ${this.operand(statement.value)};`];
      case "store":
        return this.store(statement);
      case "prefetch":
        return this.prefetch(statement);
      case "if": {
        const test = this.operand(statement.condition);
        const head = [
          `if (${statement.isRare ? this.unlikely(test) : test}) {`,
          ...this.block(statement.yes),
        ];
        return [...head, ...(statement.no.length > 0 ? ["} else {", ...this.block(statement.no)] : []), "}"];
      }
      case "loop":
        return [`${this.loopKeyword} {`, ...this.block(statement.body), "}"];
      case "break":
        return ["break;"];
      case "barrier":
        return this.barrier;
    }
  }
}

export function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

export function withOffset(index: string, offset: number): string {
  return offset === 0 ? index : `${index} ${offset < 0 ? "-" : "+"} ${Math.abs(offset)}`;
}

export const INFIX: Readonly<Record<string, string>> = {
  add: "+",
  sub: "-",
  mul: "*",
  div: "/",
  rem: "%",
  and: "&",
  or: "|",
  xor: "^",
  shl: "<<",
  shr: ">>",
  eq: "==",
  ne: "!=",
  lt: "<",
  le: "<=",
};
