// Whether a write covers an edge chunk depends on the shape. So within a process, writes to an array and changes of
// its shape do not overlap, whichever handles they come through.

interface Turns {
  readonly writes: Set<Promise<unknown>>;
  reshaping?: Promise<unknown>;
}

const busy = new Map<string, Turns>();

async function inTurn(array: string, start: (turns: Turns) => Promise<void>): Promise<void> {
  while (busy.get(array)?.reshaping) await busy.get(array)?.reshaping;
  const turns = busy.get(array) ?? { writes: new Set() };
  busy.set(array, turns);
  try {
    await start(turns);
  } finally {
    if (turns.writes.size === 0 && !turns.reshaping && busy.get(array) === turns) busy.delete(array);
  }
}

export function whileWriting(array: string, work: () => Promise<void>): Promise<void> {
  return inTurn(array, ({ writes }) => {
    const writing = work();
    writes.add(writing);
    return writing.finally(() => writes.delete(writing));
  });
}

export function withoutWrites(array: string, work: () => Promise<void>): Promise<void> {
  return inTurn(array, (turns) => {
    const done = Promise.allSettled(turns.writes)
      .then(work)
      .finally(() => {
        turns.reshaping = undefined;
      });
    turns.reshaping = done.catch(() => undefined);
    return done;
  });
}
