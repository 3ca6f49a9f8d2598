import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, normalize, resolve, sep } from "node:path";
import type { Route } from "../stores/store.ts";
import type { Disk } from "./disk.ts";
import { FolderStore } from "./folder.node.ts";
import { folderMover } from "./mover.node.ts";
import { checkCanWrite, replaceFiles } from "./outputs.node.ts";
import { isFile, localPath } from "./paths.node.ts";
import { find, read, readAll, readPart, reopen } from "./read.node.ts";
import { discard, stage, temporaryBeside } from "./replace.node.ts";

function routeTo(location: string): Route {
  const tidy = normalize(localPath(location));
  const path = (/(^|[/\\])\.\.?[/\\]?$/.test(tidy) ? resolve(tidy) : tidy).replaceAll(sep, "/");
  const [, lead, rest] = /^(\/*)(.*)$/s.exec(path) as string[];
  const parts = rest.split("/").filter(Boolean);
  const pathTo = (count: number): string => lead + parts.slice(0, count).join("/") || ".";
  return {
    parts,
    rootAt: (count) => new FolderStore(pathTo(count)),
    mayBeFile: (count) => isFile(pathTo(count)),
  };
}

function temporaryFolder(): ReturnType<Disk["temporaryFolder"]> {
  const path = mkdtempSync(join(tmpdir(), "nearfield-"));
  return { path, remove: () => discard(path) };
}

export const disk: Disk | undefined = {
  read,
  readPart,
  stage,
  temporaryBeside,
  discard,
  routeTo,
  isFile,
  find,
  reopen,
  readAll,
  checkCanWrite,
  replaceFiles,
  folderMover,
  temporaryFolder,
};
