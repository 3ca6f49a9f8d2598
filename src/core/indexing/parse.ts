// Selections as text, as NumPy takes them between square brackets, and by dimension name.
import { isRecord, refuse } from "../checks.ts";
import { fail } from "../errors.ts";
import { publicLocation } from "../secrets.ts";
import { describe, suggestion } from "../text.ts";
import { type CheckedTerm, checkTerm, ELLIPSIS, isArray, Mask, NEW_AXIS, Range, WHOLE } from "./terms.ts";

/** A name for each axis that has one. */
export type AxisNames = readonly (string | null)[];

export interface Terms {
  readonly terms: readonly CheckedTerm[];
  readonly isByName: boolean;
}

const NUMBER = String.raw`\s*([+-]?\d+(?:_\d+)*|None)?\s*`;
const INDEX_OR_SLICE = new RegExp(`^${NUMBER}(?:(:)${NUMBER}(?::${NUMBER})?)?$`);
const NEW_AXIS_WORDS = /^(None|(np\.|numpy\.)?newaxis)$/;

/** Splits at the commas outside brackets. One may end the text. */
export function splitTerms(text: string): string[] {
  const parts: string[] = [];
  let start = 0;
  for (let at = 0, depth = 0; at < text.length; at++) {
    if (text[at] === "[") depth++;
    else if (text[at] === "]") depth--;
    else if (text[at] === "," && depth === 0) {
      parts.push(text.slice(start, at).trim());
      start = at + 1;
    }
  }
  const last = text.slice(start).trim();
  if (last) parts.push(last);
  return parts;
}

/** `name=value` as a pair. */
export function splitName(part: string): [name: string, value: string] {
  const at = part.indexOf("=");
  if (at < 0)
    fail(
      "INVALID_ARGUMENT",
      `Expected a dimension's name and a value, as in time=0, but got ${describe(part)}.`,
    );
  return [part.slice(0, at).trim(), part.slice(at + 1).trim()];
}

function numberOf(text: string | undefined): number | null {
  return text === undefined || text === "None" ? null : Number(text.replaceAll("_", ""));
}

function parseTerm(text: string): CheckedTerm {
  if (text === ELLIPSIS || text === "…") return ELLIPSIS;
  if (NEW_AXIS_WORDS.test(text)) return NEW_AXIS;
  if (text.startsWith("[")) return checkTerm(parseList(text));
  const [, start, colon, stop, step] = (text.length < 200 && INDEX_OR_SLICE.exec(text)) || [];
  if (colon) return checkTerm(new Range(numberOf(start), numberOf(stop), numberOf(step)));
  if (start) return checkTerm(numberOf(start));
  return fail(
    "INVALID_ARGUMENT",
    `${describe(text)} is no term of a selection. Write whole numbers, slices and lists, as in "0, 10:20, ::-1, [1, 5], ...".`,
  );
}

function parseList(text: string): unknown {
  try {
    return JSON.parse(text.toLowerCase().replace(/,\s*\]/g, "]"));
  } catch {
    const advice = /:|\.\.\./.test(text) ? " Leave out the brackets around a whole selection." : "";
    return fail("INVALID_ARGUMENT", `${describe(text)} is not a list of whole numbers or booleans.${advice}`);
  }
}

function termOf(term: unknown): CheckedTerm {
  return typeof term === "string" ? parseTerm(term.trim()) : checkTerm(term);
}

export function axisNamed(name: string, names: AxisNames): number {
  const axis = names.indexOf(name);
  if (axis >= 0 && names.lastIndexOf(name) === axis) return axis;
  if (axis >= 0) fail("INVALID_ARGUMENT", `Two axes are named ${describe(name)}. Select by position.`);
  const known = names.filter((each) => each !== null);
  const hint =
    known.length === 0
      ? " Its axes have no names."
      : suggestion(name, known) || ` It has ${known.join(", ")}.`;
  return fail("INVALID_ARGUMENT", `The array has no dimension ${describe(name)}.${hint}`);
}

function byName(entries: readonly (readonly [string, unknown])[], names: AxisNames): Terms {
  const terms = names.map((): CheckedTerm => WHOLE);
  const seen = new Set<string>();
  for (const [name, given] of entries) {
    if (seen.has(name)) fail("INVALID_ARGUMENT", `The selection names ${describe(name)} twice.`);
    seen.add(name);
    const term = termOf(given);
    if (typeof term === "string" || (term instanceof Mask && term.shape.length !== 1))
      refuse(`The term for ${describe(name)}`, "for that one axis", given);
    terms[axisNamed(name, names)] = term;
  }
  return { terms, isByName: true };
}

export function termsOf(selection: unknown, names: AxisNames): Terms {
  if (typeof selection === "string") {
    // A complaint quotes a part, in which the secret of a misplaced URL could no longer be told.
    const text = publicLocation(selection);
    const parts = splitTerms(text);
    return text.includes("=")
      ? byName(parts.map(splitName), names)
      : { terms: parts.map(parseTerm), isByName: false };
  }
  if (Array.isArray(selection)) {
    const terms: CheckedTerm[] = [];
    for (const term of selection) terms.push(termOf(term));
    return { terms, isByName: false };
  }
  if (isRecord(selection) && !(selection instanceof Range || selection instanceof Mask || isArray(selection)))
    return byName(Object.entries(selection), names);
  return { terms: selection === undefined ? [] : [termOf(selection)], isByName: false };
}
