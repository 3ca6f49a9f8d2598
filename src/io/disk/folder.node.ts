// A store in a local folder.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { throwIfAborted } from "../../core/errors.ts";
import { explainFileError, showPath } from "../../core/paths.ts";
import {
  type Care,
  type Change,
  type Listing,
  type RangeReader,
  readerOf,
  type Store,
  USUAL_CONCURRENCY,
} from "../stores/store.ts";
import { acquire, keepAlive, release } from "./lock.node.ts";
import { codeOf, explaining, realPath, versionOf } from "./paths.node.ts";
import { openFile } from "./read.node.ts";
import {
  discard,
  flush,
  isTemporary,
  prepare,
  rename,
  stage,
  stageLarge,
  writePieces,
} from "./replace.node.ts";

/** Below this, handing a write to another thread costs more than the write. */
const SMALL_BYTES = 2 ** 16;

export class FolderStore implements Store {
  readonly id: string;
  readonly isRemote = false;
  readonly concurrency = USUAL_CONCURRENCY;

  /** `shown` is the folder as the caller spelt it. */
  constructor(readonly shown: string) {
    this.id = realPath(shown);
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

  open(key: string): RangeReader {
    return openFile(this.pathOf(key)) ?? readerOf(undefined);
  }

  stamp(key: string): string | undefined {
    const path = this.pathOf(key);
    const stats = explaining("read", path, () => fs.statSync(path, { throwIfNoEntry: false }));
    return stats && versionOf(stats);
  }

  /** False if the temporary has been taken away. */
  async #put(path: string, temporary: string, { isDurable, guard, onStaged }: Care): Promise<boolean> {
    // If the folder is replaced after this check, the temporary goes with it.
    await guard?.();
    const flushing = prepare(temporary, path, isDurable);
    if (flushing) onStaged?.();
    await flushing;
    if (!(await rename(temporary, path))) return false;
    if (isDurable) await flush(this.#foldersAbove(path));
    return true;
  }

  *#foldersAbove(path: string): Iterable<string> {
    for (let folder = path; folder.length > this.id.length; ) {
      folder = dirname(folder);
      yield folder;
    }
  }

  adopt(key: string, temporary: string, care: Care = {}): Promise<void> {
    const path = this.pathOf(key);
    return explaining("write", path, async () => {
      try {
        if (!(await this.#put(path, temporary, care))) throw new Error("its folder was replaced meanwhile");
      } catch (error) {
        discard(temporary);
        throw error;
      }
    });
  }

  async set(key: string, pieces: readonly Uint8Array[], _?: AbortSignal, care?: Care): Promise<void> {
    const isSmall = pieces.length === 1 && pieces[0].length < SMALL_BYTES;
    const path = this.pathOf(key);
    return this.adopt(key, isSmall ? stage(path, pieces) : await stageLarge(path, pieces), care);
  }

  async update(key: string, change: Change, signal?: AbortSignal, care: Care = {}): Promise<void> {
    const path = this.pathOf(key);
    const finish = async (temporary: string, pieces: readonly Uint8Array[] | undefined): Promise<boolean> => {
      if (!pieces) await care.guard?.();
      if (!fs.existsSync(temporary)) return false;
      if (pieces) writePieces(temporary, "r+", pieces);
      else this.delete(key);
      return !pieces || this.#put(path, temporary, care);
    };
    for (let losses = 0; ; losses++) {
      const temporary = await explaining("write", path, () =>
        acquire(path, losses, () => throwIfAborted(signal)),
      );
      const stop = keepAlive(temporary);
      try {
        const old = this.get(key);
        const pieces = await change(old);
        if (old && pieces?.[0] === old) return;
        if (await explaining("write", path, () => finish(temporary, pieces))) return;
      } finally {
        stop();
        release(temporary);
      }
    }
  }

  delete(key: string): void {
    const path = this.pathOf(key);
    explaining("delete", path, () => fs.rmSync(path, { force: true }));
  }

  list(folder: string): Listing {
    const path = this.pathOf(folder);
    try {
      const entries = fs.readdirSync(path, { withFileTypes: true }).filter(({ name }) => !isTemporary(name));
      const isFolder = (entry: fs.Dirent): boolean =>
        entry.isDirectory() ||
        (entry.isSymbolicLink() &&
          fs.statSync(join(path, entry.name), { throwIfNoEntry: false })?.isDirectory() === true);
      const names = (wanted: boolean): string[] =>
        entries.filter((entry) => isFolder(entry) === wanted).map(({ name }) => name);
      return { files: names(false), folders: names(true) };
    } catch (error) {
      return codeOf(error) === "ENOENT" ? { files: [], folders: [] } : explainFileError("list", path, error);
    }
  }
}
