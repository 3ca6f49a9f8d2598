// A flag that is given twice never loses a value in silence. It gathers them, or is refused; only a plain setting is
// overridden, with a note, since scripts add flags to their defaults.

import type { Command, Option } from "commander";
import { fail } from "../core/errors.ts";
import { number, numberOrInfinity, repeated, repeatedWords } from "./parsers.ts";
import { notice } from "./terminal.ts";

const GATHERERS: readonly unknown[] = [repeated, repeatedWords];

function isPlainSetting({ required, argChoices, parseArg, flags }: Option): boolean {
  return (
    !required ||
    argChoices !== undefined ||
    parseArg === number ||
    parseArg === numberOrInfinity ||
    flags.endsWith("<size>")
  );
}

/** Covers the subcommands too. Saying the same thing twice is harmless. */
export function refuseRepeats(command: Command): void {
  // By the name of the setting, which --header and --no-header share.
  const given = new Map<string, string>();
  const note = (option: Option, value?: string): void => {
    const text = value === undefined ? `${option.long}` : `${option.long} ${value}`;
    const earlier = given.get(option.attributeName()) ?? text;
    if (earlier !== text && isPlainSetting(option)) notice(`${text} overrides ${earlier}.`);
    else if (earlier !== text)
      fail(
        "INVALID_ARGUMENT",
        `${option.long} takes one setting, but got "${earlier}" and "${text}". Give one.`,
      );
    given.set(option.attributeName(), text);
  };
  for (const option of command.options)
    if (!GATHERERS.includes(option.parseArg))
      command.on(`option:${option.name()}`, (value) => note(option, value));
  command.commands.forEach(refuseRepeats);
}
