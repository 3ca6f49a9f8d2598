/** A path as messages give it: in full, and quoted only if it is empty or would break the line. */
export function showPath(path: string): string {
  return /^\P{Cc}+$/u.test(path) ? path : JSON.stringify(path);
}
