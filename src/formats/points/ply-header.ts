// The header of a PLY file.
import type { DType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import type { Header } from "./ascii.ts";

export interface Property {
  readonly name: string;
  readonly dtype: DType;
  /** In a list, the type of its length. */
  readonly lengthType?: DType;
}

export interface Element {
  readonly name: string;
  readonly count: number;
  readonly properties: Property[];
}

export type Encoding = (typeof ENCODINGS)[number];

const ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"] as const;

/** PLY's own names. It also knows each type by ours. */
export const PLY_TYPES: ReadonlyMap<DType, string> = new Map([
  ["int8", "char"],
  ["uint8", "uchar"],
  ["int16", "short"],
  ["uint16", "ushort"],
  ["int32", "int"],
  ["uint32", "uint"],
  ["float32", "float"],
  ["float64", "double"],
]);

/** CloudCompare shows a property as a scalar field if its name starts so. */
export const SCALAR_PREFIX = "scalar_";

export function parseHeader({ lines, isComplete }: Header): { encoding: Encoding; elements: Element[] } {
  if (lines[0]?.words.join(" ").toLowerCase() !== "ply")
    fail("INVALID_FILE", 'This is not a PLY file: its first line is not "ply".');
  if (!isComplete) fail("INVALID_FILE", "The file is cut short: its header has no end_header line.");
  let encoding: Encoding | undefined;
  const elements: Element[] = [];
  for (const { number, words } of lines.slice(1, -1)) {
    const refuseLine = (problem: string): never =>
      fail("INVALID_FILE", `Line ${number}, ${describe(words.join(" "))}, ${problem}.`);
    const typeOf = (word: string): DType =>
      [...PLY_TYPES].find((names) => names.includes(word))?.[0] ??
      (word === "int64" || word === "uint64" ? word : refuseLine("has a type that PLY does not know"));
    const [keyword, ...rest] = words;
    if (keyword === "format") {
      encoding =
        ENCODINGS.find((each) => each === rest[0]) ?? refuseLine(`names none of ${ENCODINGS.join(", ")}`);
    } else if (keyword === "element") {
      if (rest.length !== 2 || !/^\d{1,15}$/.test(rest[1])) refuseLine("needs a name and a count");
      elements.push({ name: rest[0], count: Number(rest[1]), properties: [] });
    } else if (keyword === "property") {
      const { properties } = elements.at(-1) ?? refuseLine("comes before any element");
      const isList = rest[0] === "list";
      const name = rest.slice(isList ? 3 : 1).join(" ") || refuseLine("needs a type and a name");
      properties.push({
        name,
        dtype: typeOf(rest[isList ? 2 : 0]),
        lengthType: isList ? typeOf(rest[1]) : undefined,
      });
    } else if (!/^(comment|obj_info|#|created$)/i.test(keyword)) refuseLine("is no part of a PLY header");
  }
  return { encoding: encoding ?? fail("INVALID_FILE", "The header has no format line."), elements };
}
