// Chooses the table of a ROOT file.
import { fail } from "../../../core/errors.ts";
import { describe, listNames, suggestion } from "../../../core/text.ts";
import type { Input } from "../../ranges.ts";
import { type OpenTableOptions, type TableFile, unsupported } from "../format.ts";
import { type Key, openRootFile } from "./file.ts";

const TABLE_CLASS = /^(TTree|TNtupleD?|ROOT::(Experimental::)?RNTuple)$/;

export async function open(
  input: Input,
  { tree }: OpenTableOptions,
): Promise<{ kind: "ttree" | "rntuple"; file: TableFile }> {
  const root = await openRootFile(input);
  const paths = [...root.keys]
    .filter(([, { className }]) => TABLE_CLASS.test(className))
    .map(([path]) => path);
  if (paths.length === 0) {
    const others = root.keys.size > 0 ? `, only ${listNames([...root.keys.keys()])}` : "";
    fail("INVALID_FILE", `The file has no TTree or RNTuple${others}.`);
  }
  const named = paths.filter((each) => /(^|\/)events$/i.test(each));
  const path = tree?.replace(/^\//, "") ?? [paths, named].find(({ length }) => length === 1)?.[0];
  if (path === undefined || !paths.includes(path)) {
    const problem =
      path === undefined
        ? `There are ${paths.length} trees.`
        : `There is no tree ${describe(path)}.${suggestion(path, paths)}`;
    fail(
      "INVALID_ARGUMENT",
      `${problem} Choose one as FILE.root:NAME, or set tree, out of ${listNames(paths)}.`,
    );
  }
  const key = root.keys.get(path) as Key;
  if (key.className.includes("Experimental"))
    unsupported(
      "an experimental RNTuple, from before version 1.0",
      "Write it again with ROOT 6.34 or later.",
    );
  if (key.className.endsWith("RNTuple"))
    return { kind: "rntuple", file: await (await import("./ntuple.ts")).open(input, path, key) };
  return { kind: "ttree", file: await (await import("./tree.ts")).open(input, path, key, root.classesAt) };
}
