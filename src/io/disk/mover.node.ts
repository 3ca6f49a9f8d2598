// In a local folder, old and new entries change places by rename. A process that wakes late finds that its source
// or its destination is gone.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { type Mover, type Site, WORK_FOLDER } from "../drafts/mover.ts";
import { codeOf, explaining } from "./paths.node.ts";
import { discard, flush, isTemporary, rename } from "./replace.node.ts";

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    return [];
  }
}

/** Every file and folder, less those that a writer left when it was killed, which it removes. */
function sweep(folder: string, found: string[]): string[] {
  found.push(folder);
  for (const entry of entriesOf(folder)) {
    const path = join(folder, entry.name);
    if (isTemporary(entry.name)) discard(path);
    else if (entry.isDirectory()) sweep(path, found);
    else found.push(path);
  }
  return found;
}

export function folderMover(pathOf: (key: string) => string, site: Site): Mover {
  const own = (name: string): string => pathOf(`${site.work}/${name}`);
  const target = (): string => pathOf(site.folder);
  const writing = <T>(work: () => T): T => explaining("write", target(), work);
  const indexesFirst = (folder: string): string[] => {
    const names = entriesOf(folder).map(({ name }) => name);
    const rest = names.filter((name) => name !== WORK_FOLDER && !site.indexes.includes(name));
    return [...site.indexes.filter((name) => names.includes(name)), ...rest];
  };
  return {
    begin: () =>
      writing(() => {
        const shared = dirname(own(""));
        fs.mkdirSync(own("aside"), { recursive: true });
        for (const { name } of entriesOf(shared)) if (isTemporary(name)) discard(join(shared, name));
      }),

    prepare: () =>
      writing(async () => {
        const written = sweep(own("new"), []);
        if (indexesFirst(target()).length > 0) await flush([...written, own("")]);
      }),

    advance: (from, to) => writing(() => rename(own(from), own(to))),

    clear: () =>
      writing(async () => {
        const [from, aside] = [target(), own("aside")];
        for (const name of indexesFirst(from)) await rename(join(from, name), join(aside, name));
        await rename(aside, own("old"));
      }),

    fill: () =>
      writing(async () => {
        const [from, to] = [own("new"), target()];
        // A task that ran twice may have made a folder again after it was moved.
        for (const name of indexesFirst(from).reverse())
          if (!fs.existsSync(join(to, name))) await rename(join(from, name), join(to, name));
        if (entriesOf(own("old")).length > 0) await flush([to]);
      }),

    async remove(folder) {
      const path = pathOf(folder);
      explaining("delete", path, () => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
    },

    removeIfEmpty(folder) {
      try {
        fs.rmdirSync(pathOf(folder));
      } catch {
        // It holds something.
      }
    },
  };
}
