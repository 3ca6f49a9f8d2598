// From repetition and definition levels to offsets and nulls.
import type { Workspace } from "../format.ts";
import { damaged } from "../input.ts";
import type { Page } from "./pages.ts";
import { isOneRun, readRuns } from "./runs.ts";
import type { Leaf } from "./schema.ts";

/** A page without null values, and the rows and elements of its column up to its end. */
interface Known extends Pick<Page, "entries" | "repetitions" | "definitions"> {
  readonly rows: number;
  readonly elements: number;
}

/**
 * Follows one column through its pages. The columns of a collection have the very same levels, so as long as its pages
 * match those of `model`, it decodes none.
 */
export class Levels {
  rows = 0;
  elements = 0;
  offsets: Int32Array | undefined;
  valid: Uint8Array | undefined;
  readonly #known: Known[] = [];
  #model: Levels | undefined;

  constructor(
    readonly leaf: Leaf,
    readonly size: { readonly rows: number; readonly entries: number },
    readonly workspace: Workspace,
    model: Levels | undefined,
  ) {
    this.#model = model;
    this.offsets = model?.offsets;
  }

  /** Gives the number of the page's values that are not null. */
  add(page: Page): number {
    const before = this.elements;
    const { valueLevel, elementLevel } = this.leaf;
    if (page.entries === 0) return 0;
    if (elementLevel === 0) {
      this.rows = this.elements += page.entries;
      if (valueLevel === 0 || isOneRun(page.definitions, page.entries, valueLevel)) return page.entries;
      return this.#markNulls(this.#unpack(page.definitions, valueLevel, page.entries), before);
    }
    if (this.#follows(page)) return this.elements - before;
    const definitions = this.#unpack(page.definitions, valueLevel, page.entries);
    this.#addRows(this.#unpack(page.repetitions, 1, page.entries), definitions);
    // Only this level can mean a null in the usual list, and searching for it is quicker than counting.
    const mayHaveNulls =
      valueLevel > elementLevel + 1 || (valueLevel > elementLevel && includes(definitions, elementLevel));
    const values = mayHaveNulls ? this.#markNulls(definitions, before) : this.elements - before;
    const { rows, elements } = this;
    if (!this.valid)
      this.#known.push({
        entries: page.entries,
        repetitions: page.repetitions.slice(),
        definitions: page.definitions.slice(),
        rows,
        elements,
      });
    return values;
  }

  #follows(page: Page): boolean {
    const known = this.#model ? this.#model.#known[this.#known.length] : undefined;
    if (
      known?.entries === page.entries &&
      areEqual(known.repetitions, page.repetitions) &&
      areEqual(known.definitions, page.definitions)
    ) {
      this.#known.push(known);
      [this.rows, this.elements] = [known.rows, known.elements];
      return true;
    }
    if (this.#model || !this.offsets) {
      const own = this.workspace.results.take("int32", this.size.rows + 1);
      own.set(this.offsets?.subarray(0, this.rows) ?? []);
      own[this.rows] = this.elements;
      [this.offsets, this.#model] = [own, undefined];
    }
    return false;
  }

  #unpack(bytes: Uint8Array, mostLevel: number, count: number): Uint8Array {
    const levels = this.workspace.scratch.take("uint8", count);
    readRuns(bytes, 32 - Math.clz32(mostLevel), levels);
    return levels;
  }

  #addRows(repetitions: Uint8Array, definitions: Uint8Array): void {
    const offsets = this.offsets as Int32Array;
    const below = this.leaf.elementLevel - 1;
    let { rows, elements } = this;
    if (rows === 0 && repetitions[0] !== 0) damaged("a column starts in the middle of a row");
    // No branch, since the lengths of rows cannot be predicted.
    for (let n = 0; n < repetitions.length; n++) {
      rows = (rows + (repetitions[n] ^ 1)) | 0;
      elements = (elements + ((below - definitions[n]) >>> 31)) | 0;
      offsets[rows] = elements;
    }
    [this.rows, this.elements] = [rows, elements];
  }

  #markNulls(definitions: Uint8Array, first: number): number {
    const { valueLevel, elementLevel } = this.leaf;
    let values = 0;
    for (let n = 0; n < definitions.length; n++) values += (valueLevel - 1 - definitions[n]) >>> 31;
    if (first + values === this.elements) return values;
    this.valid ??= this.workspace.results.take("uint8", this.size.entries).fill(1);
    for (let n = 0, element = first; n < definitions.length; n++)
      if (definitions[n] >= elementLevel) this.valid[element++] = definitions[n] >= valueLevel ? 1 : 0;
    return values;
  }
}

/** Tests four bytes at a time. `bytes` starts its buffer. */
function includes(bytes: Uint8Array, value: number): boolean {
  const words = new Int32Array(bytes.buffer, 0, bytes.length >> 2);
  const pattern = value * 0x01010101;
  let zeros = 0;
  for (let n = 0; n < words.length; n++) zeros |= ((words[n] ^ pattern) - 0x01010101) & ~(words[n] ^ pattern);
  return (zeros & 0x80808080) !== 0 || bytes.includes(value, 4 * words.length);
}

function areEqual(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let n = 0; n < a.length; n++) if (a[n] !== b[n]) return false;
  return true;
}
