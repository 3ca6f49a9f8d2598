// What a location's text says. No other file takes a URL apart.

/** In lower case. A single letter is a Windows drive. */
export function schemeOf(location: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1].toLowerCase();
}

/** Whether it is a URL that does not stand for a local path. */
export function isRemote(location: string): boolean {
  return (schemeOf(location) ?? "file") !== "file";
}

export function isHttp(location: string): boolean {
  return /^https?$/.test(schemeOf(location) ?? "");
}

export function isS3(location: string): boolean {
  return schemeOf(location) === "s3";
}

/** The part that names something, and the query that follows it in a URL. In S3, "?" is a letter of a key. */
export function splitQuery(location: string): [name: string, query: string] {
  const end = isRemote(location) && !isS3(location) ? location.search(/[?#]/) : -1;
  return end < 0 ? [location, ""] : [location.slice(0, end), location.slice(end)];
}

/** The location of something within a folder. */
export function locationWithin(folder: string, name: string): string {
  const [path, query] = splitQuery(folder);
  return `${path.replace(/\/$/, "")}/${name}${query}`;
}

/** The one that a location's name ends in, in any letter case. */
export function extensionOf<Extension extends string>(
  location: string,
  extensions: readonly Extension[],
): Extension | undefined {
  const name = splitQuery(location)[0].toLowerCase();
  return extensions.find((extension) => name.endsWith(`.${extension}`));
}

/** The parts of `FILE.EXTENSION:MEMBER`. A query comes last, and stays with the file. */
export function splitMember(
  location: string,
  extensions: readonly string[],
): { path: string; member?: string } {
  const [name, query] = splitQuery(location);
  for (
    let colon = name.lastIndexOf(":", name.length - 2);
    colon > 0;
    colon = name.lastIndexOf(":", colon - 1)
  )
    if (extensionOf(name.slice(0, colon), extensions))
      return { path: name.slice(0, colon) + query, member: name.slice(colon + 1) };
  return { path: location };
}

/** A stray "%" stands for itself. */
export function decodePart(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
