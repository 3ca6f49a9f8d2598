// All that commands print, and how they spell numbers.
import { withoutSecrets, withoutSecretsOf } from "../core/secrets.ts";

/** The readers' advice names their options, which are flags here. */
const FLAG_ADVICE: readonly (readonly [RegExp, string])[] = [
  [/\bset header to true/g, "add --header"],
  [/\bset (header|it) to false/g, "add --no-header"],
  [/\b([Ss]et|or) (decimal|delimiter|encoding|columns)(?= to |\.$)/g, "$1 --$2"],
];

/** Text from files and arguments cannot add lines or steer the terminal. */
function oneLine(text: string): string {
  const line = withoutSecretsOf(process.argv, text)
    .replace(/\s*\p{Cc}[\s\p{Cc}]*/gu, " ")
    .trim();
  return FLAG_ADVICE.reduce((advice, [option, flag]) => advice.replace(option, flag), line);
}

/** All that has been noticed so far, for `--json`. */
export const notices: string[] = [];

export function printLine(line: string): void {
  console.log(withoutSecrets(line).replace(/\p{Cc}/gu, " "));
}

export function printJson(value: object): void {
  const spell = (_: string, each: unknown): unknown =>
    typeof each === "bigint" ? String(each) : typeof each === "string" ? withoutSecrets(each) : each;
  console.log(JSON.stringify(value, spell, 2));
}

export function notice(text: string): void {
  notices.push(oneLine(text));
  console.error(`note: ${oneLine(text)}`);
}

export function complain(text: string): void {
  console.error(`nearfield: ${oneLine(text)}`);
}

export function formatNumber(value: number): string {
  const rounded = Number(value.toPrecision(8));
  if (Math.abs(value) >= 1e15) return rounded.toExponential();
  return String(Number.isInteger(value) ? value : rounded);
}
