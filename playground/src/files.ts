// Where a page's data comes from: a sample beside the playground, or the visitor's own file.
import { type Code, code } from "./ui/code.ts";

/** The name of a sample, or a file. */
export type Source = string | File;

export const nameOf = (source: Source): string => (typeof source === "string" ? source : source.name);

const addressOf = (sample: string): string => new URL(`samples/${sample}`, location.href).href;

export async function fileOf(source: Source): Promise<File> {
  if (typeof source !== "string") return source;
  const response = await fetch(addressOf(source));
  if (!response.ok)
    throw new Error(`The sample ${source} is missing: the server answered ${response.status}.`);
  return new File([await response.blob()], source);
}

/** The lines that give a snippet the same `file`. */
export function fileCode(source: Source): Code {
  const fetching =
    typeof source === "string"
      ? code`const response = await fetch(${addressOf(source)});`
      : code`const response = await fetch(${encodeURIComponent(source.name)}); // your file, served beside this script`;
  return code`${fetching}
const file = new File([await response.blob()], ${nameOf(source)});`;
}
