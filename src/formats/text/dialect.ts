// Works out what separates the cells, and what marks the decimals.
import { describe } from "../../core/text.ts";
import { type Line, type Row, splitCells } from "./lines.ts";
import { type Decimal, isNumber, isValue, parseNumber } from "./numbers.ts";

export interface Dialect {
  readonly delimiter: string;
  /** Whether the first column is text. */
  readonly hasLabels?: boolean;
  /** It stays open while the numbers are whole. */
  decimal?: Decimal;
  readonly encoding?: string;
}

/** In order of preference: commas and spaces also occur within the cells of the others. */
const DELIMITERS = new Map<string, string>([
  [";", "semicolons"],
  ["\t", "tabs"],
  ["|", "vertical bars"],
  [",", "commas"],
  [" ", "spaces"],
]);

const SAMPLED = { lines: 16, characters: 1024 };
/** After so many rows that agree with custom, no other is looked for. */
const CUSTOMARY_ROWS = 200;

/** Excel heeds a first line such as "sep=;". */
export function delimiterDeclaredBy(text: string): string | undefined {
  return /^"?sep=([^\w".])"?[,;\t ]*$/i.exec(text)?.[1];
}

/** Semicolons, tabs and bars seldom occur by chance, so they win if most lines have them beside a number. */
export function findDelimiter(lines: readonly Line[], decimal: Decimal | undefined, isGrid: boolean): string {
  const filled = lines.map(({ text }) => text.slice(0, SAMPLED.characters)).filter((text) => /\w/.test(text));
  const body = filled.slice(Math.floor(filled.length / 2)).slice(-SAMPLED.lines);
  const split = (delimiter: string): string[][] =>
    body.map((text) => splitCells(text, delimiter)).filter((cells) => cells.length > 1);
  // Blanks after a comma are padding.
  const endsInComma = (cell: string): boolean => /\d ?,$/.test(cell);
  const parts = (delimiter: string): boolean =>
    2 * split(delimiter).filter((cells) => cells.some(isNumber)).length >= body.length;
  // "1,5 2,5" is spaces with decimal commas, but "1, 5" and "1,5,Route 66 West" are commas, as is all under "name,x".
  const commasAreDecimal = (cell: string): boolean => !cell.includes(",") || isValue(cell);
  const isSpaced =
    parts(" ") &&
    split(" ").every((cells) => cells.every(commasAreDecimal) && !cells.slice(0, -1).some(endsInComma)) &&
    !filled.some((text) => /[a-z],[a-z]/i.test(text));
  const isPadded = body.every((text) => /,\t/.test(text) && !/[^,]\t/.test(text));
  const hasQuotedCommas = filled.some((text) => /\d,\d+"/.test(text));
  // A grid may as well be two columns under a title.
  const isOneColumn =
    !isGrid && body.every((text) => /^\s*-?\d+(,\d+)?\s*$/.test(text)) && !filled[0]?.includes(",");
  const isRuledOut: Readonly<Record<string, boolean>> = {
    "\t": isPadded,
    ",": isSpaced || isOneColumn || (decimal === "," && !hasQuotedCommas),
  };
  const found = [...DELIMITERS.keys()].find((each) => !isRuledOut[each] && parts(each));
  // Tabs among spaces are only more blanks.
  const mixesBlanks = (text: string): boolean =>
    /\d +[-+\d]/.test(text) && splitCells(text, " ").slice(0, SAMPLED.lines).every(isValue);
  if (found === "\t" && filled.some(mixesBlanks)) return " ";
  // Any delimiter that does not occur reads a single column. In a grid, a stray comma may be a row that is too long.
  return found ?? (isGrid && !isRuledOut[","] ? "," : "|");
}

/** The first cell that is a number under only one mark decides. Failing that, custom does, if any number has a mark. */
export function findDecimal(
  rows: Iterable<Row>,
  delimiter: string,
  numeric: readonly boolean[] = [],
): { decimal?: Decimal; doubt?: string } {
  const customary: Decimal = delimiter === ";" ? "," : ".";
  let [found, doubt, count]: [Decimal | undefined, string | undefined, number] = [undefined, undefined, 0];
  for (const { line, cells } of rows) {
    for (const [column, cell] of cells.entries()) {
      if (numeric[column] === false || !/[.,]/.test(cell)) continue;
      const [withPoint, withComma] = [parseNumber(cell, "."), parseNumber(cell, ",")];
      if ((withPoint === undefined) !== (withComma === undefined))
        return { decimal: withPoint === undefined ? "," : "." };
      if (withPoint === undefined) continue;
      if (cell.includes(customary)) found = customary;
      else
        doubt ??=
          `Line ${line}, column ${column + 1}: ${describe(cell)} is ambiguous. ` +
          `Set decimal to "." to read it as ${withPoint}, or to "," for ${withComma}.`;
    }
    if (++count >= CUSTOMARY_ROWS && !doubt) break;
  }
  return doubt ? { doubt } : { decimal: found };
}

export function describeDialect({ delimiter, decimal }: Dialect, isColumn: boolean): string {
  const layout = isColumn ? "one value a line" : (DELIMITERS.get(delimiter) ?? describe(delimiter));
  return `text, ${layout}${decimal === "," ? " and decimal commas" : ""}`;
}
