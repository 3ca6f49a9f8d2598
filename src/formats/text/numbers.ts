// The ways in which one cell spells a number.

import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";

export type Decimal = "." | ",";

const PLAIN = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
/** What follows the # of a spreadsheet's #N/A, in each language. */
const NOT_AVAILABLE =
  "N/[ABDV]!?|N[AV]|I/T|Н/Д|Δ/Υ|SAKNAS!|PUUTTUU!|HIÁNYZIK|NENÍ_K_DISPOZICI|NEDOSTUPNÝ|YOK";
/** Or of any other of its errors, such as #VALUE!, #¿NOMBRE? or #ДЕЛ/0!. */
export const HASH_VALUE = `${NOT_AVAILABLE}|[^\\s,;|#a-z]+[!?]|[^ -~]/[^ -~]`;
const ERROR_VALUE = new RegExp(`^#(?:${HASH_VALUE}|#+)$`);
const MISSING = new RegExp(`^(?:[-+]?nan|na|n/a|#(?:${NOT_AVAILABLE})|<na>|null|none)$`, "i");
const INFINITE = /^[-+]?(?:inf|infinity|∞)$/i;

/** Thousands in groups of three, set apart by one mark throughout. */
const GROUPED: Readonly<Record<Decimal, RegExp>> = {
  ".": /^[-+]?[1-9]\d{0,2}([,'’\u00a0\u202f\u2009])\d{3}(?:\1\d{3})*(?:\.\d*)?$/,
  ",": /^[-+]?[1-9]\d{0,2}([.'’\u00a0\u202f\u2009])\d{3}(?:\1\d{3})*(?:,\d*)?$/,
};

/** With an ASCII minus, and no marks between thousands. */
export function plainSpelling(cell: string, decimal: Decimal): string {
  const text = cell.replace(/[−–]/g, "-");
  const groupMark = GROUPED[decimal].exec(text)?.[1];
  return groupMark ? text.replaceAll(groupMark, "") : text;
}

/** The value of a cell, NaN if it is empty or marked as missing, and undefined if it is no number. */
export function parseNumber(cell: string, decimal: Decimal): number | undefined {
  if (decimal === "." && PLAIN.test(cell)) return Number(cell);
  let text = plainSpelling(cell, decimal);
  if (decimal === ",") {
    if (text.includes(".")) return undefined;
    text = text.replace(",", ".");
  }
  if (PLAIN.test(text)) return Number(text);
  if (text === "" || MISSING.test(text)) return Number.NaN;
  if (INFINITE.test(text)) return text[0] === "-" ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  // Fortran writes the exponent of a double with a D.
  text = text.replace(/d(?=[-+]\d)/i, "e");
  return PLAIN.test(text) ? Number(text) : undefined;
}

/** Whether a cell is a number under neither decimal mark. */
export function isText(cell: string): boolean {
  return parseNumber(cell, ".") === undefined && parseNumber(cell, ",") === undefined;
}

export function isErrorValue(cell: string): boolean {
  return ERROR_VALUE.test(cell);
}

export function isWord(cell: string): boolean {
  return !isValue(cell) && !resemblesNumber(cell);
}

/** Whether a cell may be a number that is mistyped, has a unit, or could not be calculated. */
export function resemblesNumber(cell: string): boolean {
  return /^[-+−(<>'$€£ ]*[.,]?\d/.test(cell) || isErrorValue(cell);
}

export function countsFrom(start: number, cells: readonly string[]): boolean {
  return cells.every((cell, index) => cell === String(start + index));
}

/** The value of a cell in a column of numbers or of flags. */
export function parseCell(cell: string, decimal: Decimal): number | undefined {
  return parseNumber(cell, decimal) ?? (/^true$/i.test(cell) ? 1 : /^false$/i.test(cell) ? 0 : undefined);
}

export function isValue(cell: string): boolean {
  return parseCell(cell, ".") !== undefined || parseCell(cell, ",") !== undefined;
}

export function isNumber(cell: string): boolean {
  return cell !== "" && isValue(cell);
}

export function refuseCell(line: number, column: number, cell: string, decimal: Decimal): never {
  const advice = isText(cell)
    ? "Write a plain number, or nan for a missing value, or remove the text."
    : `The decimal mark is taken to be "${decimal}": use one throughout.`;
  return fail(
    "INVALID_FILE",
    `Line ${line}, column ${column + 1}: ${describe(cell)} is not a number. ${advice}`,
  );
}
