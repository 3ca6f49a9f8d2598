// Steps through the lines of text that is still bytes.
import { fail } from "../../core/errors.ts";
import { encodingOf, toText } from "./encoding.ts";
import { hasOddQuotes, opensQuote } from "./lines.ts";

const [LF, CR, END_OF_TEXT, SPACE] = [10, 13, 26, 32];

export class LineCursor {
  /** `at` is the next byte, and `line` the number of its line. The encoding stays open while the lines are ASCII. */
  constructor(
    readonly bytes: Uint8Array,
    public encoding: string | undefined,
    public at = 0,
    public line = 1,
  ) {}

  nextLine(): string {
    const [start, end] = [this.at, this.#passLine()];
    for (let at = start; at < end && !this.encoding; at++)
      if (this.bytes[at] > 127) this.encoding = encodingOf(this.bytes.subarray(at));
    // DOS ends files with Ctrl-Z.
    const bytes = this.bytes.subarray(start, this.bytes[end - 1] === END_OF_TEXT ? end - 1 : end);
    const text = toText(bytes, this.encoding ?? "utf-8");
    if (text.includes("\0"))
      fail("INVALID_FILE", "This is not text: it holds zero bytes. Export it as CSV, or set encoding.");
    return text;
  }

  /** The line just read, with those that a quoted cell of it runs over. */
  continued(first: string): string {
    let text = first;
    for (let [open, line] = [opensQuote(text), this.line - 1]; open; ) {
      if (this.at >= this.bytes.length)
        fail("INVALID_FILE", `Line ${line} opens a quote that is never closed.`);
      const next = this.nextLine();
      text += `\n${next}`;
      open = !hasOddQuotes(next);
    }
    return text;
  }

  /** Passes up to `most` lines that are not blank, and gives how many there were. */
  skip(most: number): number {
    let count = 0;
    while (count < most && this.at < this.bytes.length) {
      let start = this.at;
      const end = this.#passLine();
      while (start < end && this.bytes[start] <= SPACE) start++;
      if (start < end) count++;
    }
    return count;
  }

  /** Gives where the line ended. */
  #passLine(): number {
    const { bytes } = this;
    let end = this.at;
    while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++;
    this.passLineBreak(end);
    return end;
  }

  protected passLineBreak(end: number): void {
    const { bytes } = this;
    let at = end;
    // Text that was converted twice has CR CR LF.
    while (bytes[at] === CR && at < end + 2) at++;
    this.at = Math.min(bytes.length, bytes[at] === LF ? at + 1 : end + 1);
    this.line++;
  }
}
