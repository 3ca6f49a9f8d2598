// Where nothing can be renamed, as on S3, objects are copied. Every change to the folder is a copy out of the draft,
// or the removal of such a copy, so a process that wakes after its draft is gone changes nothing.
import { eachAtOnce } from "../../core/eventually.ts";
import { joinKey, type Store } from "../stores/store.ts";
import { type Mover, type Site, WORK_FOLDER } from "./mover.ts";

export function objectMover(store: Store, { folder, work, indexes }: Site): Mover {
  const forEach = (keys: readonly string[], task: (key: string) => unknown): Promise<void> =>
    eachAtOnce(keys, store.concurrency, task);
  const keysIn = async (within: string): Promise<string[]> => (await store.keys?.(within)) ?? [];
  const currentKeys = async (): Promise<string[]> =>
    (await keysIn(folder)).filter((key) => !key.split("/").includes(WORK_FOLDER));

  async function copy(from: string, to: string): Promise<string | undefined> {
    if (store.copy) return store.copy(from, to);
    const bytes = await store.get(from);
    if (bytes) await store.set?.(to, [bytes]);
    return bytes && "";
  }

  /** Rounds of keys: the indexes, outermost first, and then the rest. */
  function indexesFirst(keys: readonly string[]): string[][] {
    const rounds: string[][] = [];
    const rest: string[] = [];
    for (const key of keys) {
      const parts = key.split("/");
      const rank = indexes.indexOf(parts[parts.length - 1]);
      const round = parts.length * indexes.length + rank;
      if (rank >= 0) rounds[round] ??= [];
      (rank < 0 ? rest : rounds[round]).push(key);
    }
    return [...rounds.filter(Boolean), rest];
  }

  return {
    begin: () => undefined,

    prepare: async () =>
      forEach(await currentKeys(), (key) => copy(joinKey(folder, key), `${work}/old/${key}`)),

    async advance(from, to) {
      if ((await copy(`${work}/${from}`, `${work}/${to}`)) === undefined) return false;
      await store.delete?.(`${work}/${from}`);
      return true;
    },

    async clear() {
      const coming = new Set(await keysIn(`${work}/new`));
      const rounds = indexesFirst(await currentKeys());
      rounds.push(rounds.pop()?.filter((key) => !coming.has(key)) ?? []);
      for (const round of rounds)
        await forEach(round, async (key) => {
          const version = await copy(`${work}/decided`, joinKey(folder, key));
          if (version !== undefined) await store.delete?.(joinKey(folder, key), undefined, version);
        });
    },

    async fill() {
      const rounds = indexesFirst(await keysIn(`${work}/new`)).reverse();
      const last = rounds.length > 1 ? rounds[rounds.length - 1][0] : undefined;
      // Once it opens, others may have written to it.
      if (last !== undefined && (await store.get(joinKey(folder, last)))) return;
      for (const round of rounds)
        await forEach(round, (key) => copy(`${work}/new/${key}`, joinKey(folder, key)));
    },

    remove: async (within) => forEach(await keysIn(within), (key) => store.delete?.(joinKey(within, key))),
    removeIfEmpty: () => undefined,
  };
}
