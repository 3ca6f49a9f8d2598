// What commands say on stderr, and how they spell numbers.

/** Text from files and arguments cannot add lines or steer the terminal. */
function oneLine(text: string): string {
  return text.replace(/\s*\p{Cc}[\s\p{Cc}]*/gu, " ").trim();
}

/** All that has been noticed so far, for `--json`. */
export const notices: string[] = [];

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
