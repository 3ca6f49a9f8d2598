// A store in a local folder. Files are replaced by rename, so that each is always either old or new.
import * as fs from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { explainFileError, showPath } from "../../core/paths.ts";
import { codeOf, disk, explaining, openFile, readInto, temporaryBeside } from "./files.node.ts";
import {
  type ByteRange,
  type Draft,
  type Listing,
  type RangeReader,
  readerOf,
  type Store,
  USUAL_CONCURRENCY,
} from "./store.ts";

/** Below this, handing a write to another thread costs more than the write. */
const SMALL_BYTES = 2 ** 16;

/** With links followed as far as the path exists. */
function realPath(path: string): string {
  try {
    return fs.realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

async function writePieces(path: string, pieces: readonly Uint8Array[]): Promise<void> {
  const temporary = temporaryBeside(path);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(temporary, pieces, { flag: "wx" });
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    explainFileError("write", path, error);
  }
}

export class FolderStore implements Store {
  readonly id: string;
  readonly isRemote = false;
  readonly concurrency = USUAL_CONCURRENCY;

  /** `shown` is the folder as the caller spelt it. */
  constructor(
    folder: string,
    readonly shown = folder,
  ) {
    this.id = realPath(resolve(folder));
  }

  show(key: string): string {
    return showPath(join(this.shown, key));
  }

  pathOf(key: string): string {
    return key ? `${this.id}/${key}` : this.id;
  }

  get(key: string): Uint8Array | undefined {
    const reader = this.open(key);
    try {
      return reader.read({ offset: 0, length: reader.length ?? 0 }) as Uint8Array | undefined;
    } finally {
      reader.close?.();
    }
  }

  /** The open file stays as it is, even if another takes its name. */
  open(key: string): RangeReader {
    const path = this.pathOf(key);
    const descriptor = explaining("read", path, () => openFile(path));
    if (descriptor === undefined) return readerOf(undefined);
    const { size } = fs.fstatSync(descriptor);
    const read = (range: ByteRange): Uint8Array => {
      const offset = Math.min(
        size,
        "offset" in range ? range.offset : Math.max(0, size - range.suffixLength),
      );
      const length = Math.min(size - offset, "offset" in range ? range.length : size);
      return explaining("read", path, () => readInto(descriptor, new Uint8Array(length), offset));
    };
    return { read, length: size, descriptor, close: () => fs.closeSync(descriptor) };
  }

  set(key: string, pieces: readonly Uint8Array[]): void | Promise<void> {
    const isSmall = pieces.length === 1 && pieces[0].length < SMALL_BYTES;
    return isSmall ? disk.replace(this.pathOf(key), pieces[0]) : writePieces(this.pathOf(key), pieces);
  }

  delete(key: string): void {
    disk.remove(this.pathOf(key));
  }

  list(folder: string): Listing {
    const path = this.pathOf(folder);
    try {
      const entries = fs.readdirSync(path, { withFileTypes: true });
      const isFolder = (entry: fs.Dirent): boolean =>
        entry.isDirectory() ||
        (entry.isSymbolicLink() &&
          fs.statSync(join(path, entry.name), { throwIfNoEntry: false })?.isDirectory() === true);
      const names = (wanted: boolean): string[] =>
        entries.filter((entry) => isFolder(entry) === wanted).map(({ name }) => name);
      return {
        files: names(false),
        folders: names(true).filter((name) => !/^\.nearfield-.*\.partial$/.test(name)),
      };
    } catch (error) {
      return codeOf(error) === "ENOENT" ? { files: [], folders: [] } : explainFileError("list", path, error);
    }
  }

  draft(folder: string): Draft | undefined {
    const target = realPath(this.pathOf(folder));
    // An empty folder that is there already may be a mount point, or have a mode that its owner chose.
    if (fs.existsSync(target) && explaining("write", target, () => fs.readdirSync(target)).length === 0)
      return undefined;
    const [fresh, old] = [temporaryBeside(target), temporaryBeside(target)];
    const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });
    explaining("write", target, () => fs.mkdirSync(fresh, { recursive: true }));
    // Synchronous, so that nothing else in this process sees the moment between the two renames.
    const swap = (): void => {
      const replaces = fs.existsSync(target);
      if (replaces) fs.renameSync(target, old);
      try {
        fs.renameSync(fresh, target);
      } catch (error) {
        if (replaces) fs.renameSync(old, target);
        throw error;
      }
    };
    const publish = (): Promise<void> => {
      explaining("write", target, swap);
      return remove(old);
    };
    return { store: new FolderStore(fresh, join(this.shown, folder)), publish, discard: () => remove(fresh) };
  }
}
