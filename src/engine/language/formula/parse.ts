// JavaScript's expression syntax, less whatever a user from Python or mathematics would see misread.
import { type AnyNode, type Options, parseExpressionAt } from "acorn";
import { refuse } from "../../../core/checks.ts";
import { fail } from "../../../core/errors.ts";
import { LIMITS } from "../../../core/limits.ts";
import { type Extent, type Formula, refuseAt, type Term } from "./tree.ts";

const COMPARISONS = new Set(["<", "<=", ">", ">=", "==", "!="]);
const ARITHMETIC = new Set(["+", "-", "*", "/", "%", "**", "&&", "||"]);
const BITWISE = new Set(["&", "|", "^", "<<", ">>", "~"]);

const SPELLINGS: Readonly<Record<string, string>> = {
  "^": "For a power write x**2.",
  "&": "To join conditions write a > 1 && b > 2.",
  "|": "To join conditions write a > 1 || b > 2.",
  "~": "To negate a condition write !(a > 1).",
  and: 'Write && for "and".',
  or: 'Write || for "or".',
  not: 'Write ! for "not".',
  if: "Write condition ? a : b.",
};

/** What a family admits beyond the common syntax. */
export interface Dialect {
  /** The bit operators, which only kernels' own formulas have. */
  readonly bitwise?: boolean;
  /** `a ?? b`, and any name in quotes, for formulas over the columns of a table. */
  readonly tables?: boolean;
}

export function parseFormula(text: string, dialect: Dialect = {}): Formula {
  if (typeof text !== "string" || text.trim() === "") refuse("A formula", 'text such as "2 * x + 1"', text);
  if (text.length > LIMITS.formulaLength) {
    fail(
      "LIMIT_EXCEEDED",
      `The formula has ${text.length} characters; the limit is ${LIMITS.formulaLength}.`,
    );
  }
  return { text, root: new Translator(text, dialect).term(parseWhole(text), 0) };
}

function tooDeep(): never {
  return fail(
    "LIMIT_EXCEEDED",
    `The formula nests more than the limit of ${LIMITS.formulaDepth} operations deep.`,
  );
}

function parseWhole(text: string): AnyNode {
  const comment = /\/[/*]/.exec(text);
  if (comment) {
    const place = { start: comment.index, end: comment.index + 2 };
    refuseAt(text, place, "A comment", "Formulas have none. For floor division write floor(a / b).");
  }
  const options: Options = { ecmaVersion: 2022, sourceType: "module", preserveParens: true };
  let node: AnyNode;
  try {
    node = parseExpressionAt(text, 0, options);
  } catch (error) {
    return refuseSyntax(text, error);
  }
  const rest = text.slice(node.end).trimStart();
  if (rest === "") return node;
  const start = text.length - rest.length;
  return refuseAt(text, { start, end: text.length }, "Unexpected text", adviceFor(text, start));
}

function refuseSyntax(text: string, error: unknown): never {
  const { pos, message } = error as { pos?: number; message: string };
  if (pos === undefined || /stack/i.test(message)) tooDeep();
  if (text.slice(pos).trim() === "") refuseAt(text, { start: pos, end: pos }, "The formula ends too early");
  const token = /^(\*\*|\w+|.)/su.exec(text.slice(pos))?.[0] ?? "";
  return refuseAt(text, { start: pos, end: pos + token.length }, "Invalid syntax", adviceFor(text, pos));
}

function adviceFor(text: string, position: number): string {
  const [before, after] = [text.slice(0, position), text.slice(position)];
  if (after.startsWith("**")) return "Write -(x**2) or (-x)**2.";
  const word = /\bnot\s*$/.test(before) ? "not" : (/^\w+/.exec(after)?.[0] ?? "");
  if (Object.hasOwn(SPELLINGS, word)) return SPELLINGS[word];
  return /[\w)]\s*$/.test(before) && /^[a-z(]/i.test(after) ? "For a product write 2 * x." : "";
}

class Translator {
  constructor(
    readonly text: string,
    readonly dialect: Dialect,
  ) {}

  term(node: AnyNode, depth: number): Term {
    if (depth > LIMITS.formulaDepth) tooDeep();
    const at: Extent = { start: node.start, end: node.end };
    const inner = (child: AnyNode): Term => this.term(child, depth + 1);
    switch (node.type) {
      case "ParenthesizedExpression":
        return inner(node.expression);
      case "Identifier":
        return { ...at, kind: "name", name: node.name };
      case "Literal":
        if (this.dialect.tables && typeof node.value === "string")
          return { ...at, kind: "name", name: node.value };
        if (typeof node.value === "boolean") return { ...at, kind: "literal", value: node.value };
        if (typeof node.value !== "number" && typeof node.value !== "bigint") break;
        return {
          ...at,
          kind: "literal",
          value: Number(node.value),
          exact: exactOf(node.value, `${node.raw}`),
        };
      case "UnaryExpression":
        if (!"+-!".includes(node.operator))
          this.#checkOperator(node.operator, node.start, node.argument.start);
        return { ...at, kind: "unary", operator: node.operator, operand: inner(node.argument) };
      case "BinaryExpression":
      case "LogicalExpression": {
        const [left, right] = [inner(node.left), inner(node.right)];
        const operator = plainOperator(node);
        this.#checkOperator(node.operator, node.left.end, node.right.start, operator);
        if (
          COMPARISONS.has(operator) &&
          [node.left, node.right].some((side) => COMPARISONS.has(plainOperator(side)))
        ) {
          refuseAt(this.text, at, "A chain of comparisons", "Write 60 < m && m < 120.");
        }
        return { ...at, kind: "binary", operator, left, right };
      }
      case "ConditionalExpression":
        return {
          ...at,
          kind: "conditional",
          test: inner(node.test),
          yes: inner(node.consequent),
          no: inner(node.alternate),
        };
      case "CallExpression":
        return { ...at, kind: "call", callee: inner(node.callee), args: node.arguments.map(inner) };
      case "MemberExpression": {
        const [object, key] = [inner(node.object), node.property];
        if (!node.computed && key.type === "Identifier")
          return { ...at, kind: "member", object, name: key.name };
        return {
          ...at,
          kind: "index",
          object,
          indices: (key.type === "SequenceExpression" ? key.expressions : [key]).map(inner),
        };
      }
      case "ArrowFunctionExpression": {
        const parameters = node.params.flatMap((each) => (each.type === "Identifier" ? [each.name] : []));
        if (node.async || parameters.length < node.params.length) break;
        return { ...at, kind: "arrow", parameters, body: inner(node.body) };
      }
      case "AssignmentExpression":
        return refuseAt(
          this.text,
          at,
          "An assignment",
          node.operator === "="
            ? "A formula is one expression. To compare, write ==."
            : "Write the new value, as in u + 1.",
        );
      case "SequenceExpression":
        return refuseAt(this.text, at, "A comma outside a call", "Write decimals with a point, as in 0.5.");
    }
    return refuseAt(
      this.text,
      at,
      "Unsupported syntax",
      "Formulas hold numbers, names, operators and functions.",
    );
  }

  #checkOperator(written: string, from: number, to: number, operator = written): void {
    const { bitwise, tables } = this.dialect;
    if (ARITHMETIC.has(operator) || COMPARISONS.has(operator)) return;
    if ((bitwise && BITWISE.has(operator)) || (tables && operator === "??")) return;
    const start = from + this.text.slice(from, to).indexOf(written);
    refuseAt(
      this.text,
      { start, end: start + written.length },
      `Unsupported operator ${written}`,
      SPELLINGS[operator],
    );
  }
}

/** The whole number that a literal past 2^53 spells out. An exponent past 2^64, as in 1e30, makes a float. */
function exactOf(value: number | bigint, raw: string): bigint | undefined {
  if (value < 2 ** 53 || value === Infinity) return undefined;
  const text = raw.replace(/_|n$/g, "");
  if (/^(0[box]|\d+$)/i.test(text)) return BigInt(text);
  if (value > 2 ** 64) return undefined;
  const [digits, exponent = 0] = text.split(/e/i);
  const [whole, fraction = ""] = digits.split(".");
  const [scaled, shift] = [BigInt(whole + fraction), BigInt(Number(exponent) - fraction.length)];
  if (shift >= 0n) return scaled * 10n ** shift;
  return scaled % 10n ** -shift === 0n ? scaled / 10n ** -shift : undefined;
}

function plainOperator(node: AnyNode): string {
  if (node.type !== "BinaryExpression" && node.type !== "LogicalExpression") return "";
  return node.operator === "===" || node.operator === "!==" ? node.operator.slice(0, 2) : node.operator;
}
