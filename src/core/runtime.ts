// The little that differs between Node and browsers and needs no import.

export function environment(name: string): string | undefined {
  return globalThis.process?.env?.[name] || undefined;
}

/** Lets timers, input and finalizers run. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") setImmediate(resolve);
    else setTimeout(resolve, 0);
  });
}

/** Makes a function that yields to the event loop only once `milliseconds` have passed since it last did. */
export function timeSlicer(milliseconds = 10): () => Promise<void> | undefined {
  let since = performance.now();
  const pause = async (): Promise<void> => {
    await nextTurn();
    since = performance.now();
  };
  return () => (performance.now() - since > milliseconds ? pause() : undefined);
}
