// Works out what separates the cells, and what marks the decimals.
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import type { ArrayFormat } from "../dataset.ts";
import { type Line, splitCells } from "./lines.ts";
import { type Decimal, isText, parseNumber } from "./numbers.ts";

export interface Dialect {
  readonly delimiter: string;
  readonly decimal: Decimal;
}

/** In order of preference: commas and spaces also occur within the cells of the others. */
export const DELIMITERS = new Map<string, string>([
  [";", "semicolons"],
  ["\t", "tabs"],
  ["|", "vertical bars"],
  [",", "commas"],
  [" ", "spaces"],
]);

const SAMPLED_LINES = 16;
const SAMPLED_CELLS = 64;

/** Lines from all over the file, for guesses that titles and one bad row should not sway. */
export function sampleLines(lines: readonly Line[]): Line[] {
  const step = Math.ceil(lines.length / SAMPLED_LINES);
  return lines.filter((_, index) => (lines.length - 1 - index) % step === 0);
}

/** The delimiter that splits the most lines into numbers. */
export function findDelimiter(lines: readonly Line[], decimal: Decimal | undefined): string {
  const sample = sampleLines(lines.filter(({ text }) => /\S/.test(text))).map(({ text }) => text);
  // Commas can do both jobs only if the cells are quoted.
  const commasMaySeparate = decimal !== "," || lines.some(({ text }) => /\d,\d+"/.test(text));
  const candidates = [...DELIMITERS.keys()].filter((delimiter) => delimiter !== "," || commasMaySeparate);
  const isColumn = sample.some((text) => text.trim() !== "" && !isText(text.trim()) && !text.includes(","));
  let [best, most] = ["", 0];
  for (const delimiter of candidates) {
    const score = sample.reduce((total, text) => total + scoreSplit(text, delimiter), 0);
    if (score > most && !(isColumn && delimiter === " " && score < 1)) [best, most] = [delimiter, score];
  }
  // Any delimiter that does not occur reads a single column.
  return best || (decimal === "," ? "\t" : ",");
}

/** 1 for a row of numbers, which may start with a label, and a little for a row that has some. */
function scoreSplit(text: string, delimiter: string): number {
  const cells = splitCells(text, delimiter).slice(0, SAMPLED_CELLS);
  if (cells.length < 2) return 0;
  const texts = cells.filter(isText).length;
  if (texts === 0) return 1;
  if (texts === 1 && isText(cells[0]) && cells.slice(1).some(Boolean)) return 0.5;
  return texts === cells.length && delimiter === " "
    ? 0
    : (0.1 * (cells.length - texts + 0.1)) / cells.length;
}

/** "1,5" may be two whole numbers or one with a decimal comma. Stops where there is reason to think the second. */
export function checkCommasSeparate(
  rows: readonly Line[],
  above: Line | undefined,
  format: ArrayFormat,
  notes: string[],
): void {
  const pairCount = splitCells(rows[0].text, ",").length / 2;
  const nameCount = above && splitCells(above.text, ",").length;
  if (pairCount !== (nameCount ?? 1) && (pairCount !== 1 || nameCount === 2)) return;
  if (!rows.every(({ text }) => /^\s*[-−]?\d+,\d+(?:,[-−]?\d+,\d+)*\s*$/.test(text))) return;
  const isPlain = format === "csv" && nameCount === undefined;
  const suspect = rows.find(({ text }) => /,0\d/.test(text)) ?? (isPlain ? undefined : rows[0]);
  if (suspect) {
    fail(
      "INVALID_FILE",
      `Line ${suspect.number}: the commas of ${describe(suspect.text)} may separate columns or mark decimals. ` +
        'Set delimiter to "," for the first, or decimal to "," for the second.',
    );
  }
  notes.push(
    `Read rows like ${describe(rows[0].text)} as two columns. For decimal commas, set decimal to ",".`,
  );
}

/** The first cell that is a number under only one mark decides. Failing that, custom does, where there is one. */
export function findDecimal(rows: readonly Line[], delimiter: string): Decimal {
  const customary: Decimal = delimiter === ";" ? "," : ".";
  const rival = customary === "," ? "." : ",";
  const sign = delimiter === "," ? '"' : rival;
  if (!rows.some(({ text }) => text.includes(sign)))
    return customary === "," && rows.some(({ text }) => text.includes(",")) ? "," : ".";
  let doubt: string | undefined;
  for (const { number, text } of rows) {
    for (const [column, cell] of splitCells(text, delimiter).entries()) {
      if (!/[.,]/.test(cell)) continue;
      const [withPoint, withComma] = [parseNumber(cell, "."), parseNumber(cell, ",")];
      if ((withPoint === undefined) !== (withComma === undefined)) return withPoint === undefined ? "," : ".";
      if (withPoint === undefined || !cell.includes(rival)) continue;
      doubt ??=
        `Line ${number}, column ${column + 1}: ${describe(cell)} is ambiguous. ` +
        `Set decimal to "." to read it as ${withPoint}, or to "," for ${withComma}.`;
    }
  }
  return doubt ? fail("INVALID_FILE", doubt) : ".";
}

export function describeDialect({ delimiter, decimal }: Dialect, isColumn: boolean): string {
  const layout = isColumn ? "one value a line" : (DELIMITERS.get(delimiter) ?? describe(delimiter));
  return `text, ${layout}${decimal === "," ? " and decimal commas" : ""}`;
}
