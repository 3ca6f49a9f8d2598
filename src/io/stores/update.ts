// Changes one object, without losing what another process does to it meanwhile.
import { fail } from "../../core/errors.ts";
import { type Care, type Change, MOST_FILE_BYTES, type Store } from "./store.ts";

const MOST_TRIES = 50;
const PAUSE_MILLISECONDS = 20;

/** False if the object changed after it was read. */
async function trySwap(store: Store, key: string, change: Change, signal?: AbortSignal): Promise<boolean> {
  const reader = store.open?.(key, signal);
  const old = await reader?.read({ offset: 0, length: MOST_FILE_BYTES });
  const [pieces, version] = [await change(old), old && reader?.version];
  if (old && pieces?.[0] === old) return true;
  if (pieces) return store.swap?.(key, pieces, version, signal) ?? false;
  if (!old) return true;
  await store.delete?.(key, signal, version);
  return !(await store.open?.(key, signal).read({ offset: 0, length: 1 }));
}

export async function updateKey(
  store: Store,
  key: string,
  change: Change,
  signal?: AbortSignal,
  care: Care = {},
): Promise<void> {
  if (store.update) return store.update(key, change, signal, care);
  const guarded: Change = async (old) => {
    const pieces = await change(old);
    await care.guard?.();
    return pieces;
  };
  if (!store.swap) {
    const old = await store.get(key, signal);
    const pieces = await guarded(old);
    if (old && pieces?.[0] === old) return;
    return pieces ? store.set?.(key, pieces, signal) : store.delete?.(key, signal);
  }
  for (let tries = 1; !(await trySwap(store, key, guarded, signal)); tries++) {
    if (tries === MOST_TRIES)
      fail("FILE_ACCESS", `Cannot write ${store.show(key)}: others keep changing it.`);
    await new Promise((resolve) => setTimeout(resolve, Math.random() * tries * PAUSE_MILLISECONDS));
  }
}
