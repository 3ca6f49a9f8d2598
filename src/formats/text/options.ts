import { refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { checkOptions, type OptionNames } from "../../core/options.ts";

/** These settle what delimited text leaves open. Binary formats ignore them. */
export interface TextOptions {
  /** What separates cells: one character. A space stands for any run of spaces and tabs. */
  readonly delimiter?: string;
  /** The decimal mark. */
  readonly decimal?: "." | ",";
  /** Whether a row of column names comes before the numbers. */
  readonly header?: boolean;
  /** A label of `TextDecoder`, such as "utf-16be" or "windows-1251". UTF-8, UTF-16 and Latin-1 seldom need it. */
  readonly encoding?: string;
}

export const TEXT_OPTIONS: OptionNames = ["delimiter", "decimal", "header", "encoding"];

/** `others` are the operation's further options, whose values it checks itself. */
export function checkTextOptions(operation: string, options: TextOptions, others: OptionNames): void {
  if (typeof (options as { headers?: unknown } | null)?.headers === "boolean")
    fail("INVALID_ARGUMENT", 'headers are those of HTTP requests. Did you mean "header"?');
  checkOptions(operation, options, [...others, ...TEXT_OPTIONS]);
  const { delimiter, decimal, encoding } = options;
  if (delimiter !== undefined && !/^[^\w\r\n".#+-]$/.test(delimiter))
    refuse(
      "delimiter",
      'one character that is no part of a number, such as ",", ";", "\\t" or " "',
      delimiter,
    );
  if (decimal !== undefined && decimal !== "." && decimal !== ",") refuse("decimal", '"." or ","', decimal);
  try {
    new TextDecoder(encoding);
  } catch {
    refuse("encoding", 'a name such as "utf-8", "utf-16le", "utf-16be", "latin1" or "shift_jis"', encoding);
  }
}
