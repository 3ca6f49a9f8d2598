// Lets one process at a time do something to a store. A holder that falls silent is taken for dead.
import { exclusively } from "../../core/eventually.ts";
import { joinKey, LEASE_MILLISECONDS, type Store, versionAt } from "./store.ts";

const PAUSE_MILLISECONDS = 100;

/** The lock is an object, which its holder keeps rewriting. */
async function holdingObject(store: Store, key: string, work: () => Promise<void>): Promise<void> {
  const take = async (version: string | undefined): Promise<string | undefined> => {
    const token = new TextEncoder().encode(String(Math.random()));
    return (await store.swap?.(key, [token], version)) ? versionAt(store, key) : undefined;
  };
  let held = await take(undefined);
  for (let seen: string | undefined, since = 0; held === undefined; ) {
    await new Promise((resolve) => setTimeout(resolve, Math.random() * PAUSE_MILLISECONDS));
    const version = await versionAt(store, key);
    if (version !== seen) [seen, since] = [version, performance.now()];
    if (version === undefined || performance.now() - since > LEASE_MILLISECONDS) held = await take(version);
  }
  let renewed: Promise<string | undefined> = Promise.resolve(held);
  const timer = setInterval(() => {
    renewed = renewed.then((version) => version && take(version).catch(() => version));
  }, LEASE_MILLISECONDS / 4);
  try {
    await work();
  } finally {
    clearInterval(timer);
    const version = await renewed;
    // If this fails, the lease runs out.
    if (version !== undefined)
      await Promise.resolve(store.delete?.(key, undefined, version)).catch(() => undefined);
  }
}

/** Where a store can neither lock nor swap, only this process's own calls take turns. */
export function withLock(store: Store, key: string, work: () => Promise<void>): Promise<void> {
  return exclusively(`lock ${joinKey(store.id, key)}`, () => {
    if (!store.update) return store.swap ? holdingObject(store, key, work) : work();
    let working: Promise<void> | undefined;
    return store.update(key, async () => {
      working ??= work();
      await working;
      return undefined;
    });
  });
}
