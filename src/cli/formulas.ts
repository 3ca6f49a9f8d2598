// The flags that give formulas their names and numbers.

import { fail } from "../core/errors.ts";
import { describe } from "../core/text.ts";
import { isLongDigits, type Params } from "../engine/language/formula/params.ts";
import type { Named } from "./flags.ts";
import { isNumber, splitNamed } from "./parsers.ts";

export function distinct<T>(kind: string, entries: readonly [string, T][], advice = ""): Named<T> {
  const twice = entries.find(([name], n) => entries.findIndex(([other]) => other === name) < n);
  if (twice) fail("INVALID_ARGUMENT", `The ${kind} ${describe(twice[0])} is given twice.${advice}`);
  return Object.fromEntries(entries);
}

export function parseUpdates(texts: readonly string[], fields: readonly string[]): Named<string> {
  const parse = (text: string): [string, string] => {
    const { name, value } = splitNamed(text);
    if (name === undefined && fields.length > 1)
      fail("INVALID_ARGUMENT", `Say which field to update, as in --update "${fields[0]} = ...".`);
    return [name ?? fields[0], value];
  };
  return distinct("update of", texts.map(parse));
}

/** A whole number that a float would round stays as its digits, which suit the JSON of a job too. */
export function parseParams(texts: readonly string[] = []): Params {
  const parse = (text: string): [string, number | string] => {
    const { name, value } = splitNamed(text);
    if (name === undefined || !isNumber(value))
      fail("INVALID_ARGUMENT", `--param must be like k=0.25, but got ${describe(text)}.`);
    return [name, isLongDigits(value) ? value : Number(value)];
  };
  return distinct("param", texts.map(parse)) as Params;
}
