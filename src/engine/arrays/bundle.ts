/// <reference lib="esnext.disposable" preserve="true" />

/** Several results by name. `using` or `dispose()` frees them all. */
export type Bundle<Parts> = Readonly<Parts> &
  Disposable & {
    /** Frees every part. */
    dispose(): void;
  };

/** The methods are not enumerable, so spreading or listing a bundle gives only its parts. */
export function bundle<Parts extends object>(parts: Parts): Bundle<Parts> {
  // Users name some parts, and assigning one called `dispose` would fail.
  return Object.setPrototypeOf({ ...parts }, DISPOSABLE);
}

function dispose(this: object): void {
  for (const part of Object.values(this)) part?.dispose?.();
}

const DISPOSABLE = Object.defineProperties(
  {},
  { dispose: { value: dispose }, [Symbol.dispose]: { value: dispose } },
);
