// The folders and buckets that a worker may touch, and stores that keep to them.
import { statSync } from "node:fs";
import { sep } from "node:path";
import { host } from "#zarr-host";
import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";
import { Forbidden } from "../io/stores/requests.ts";
import { leavesStore, type Store } from "../io/stores/store.ts";
import { ZipStore } from "../io/stores/zip.ts";
import { findPlace, type Place } from "../zarr/location.ts";
import { checkLocation, isUrl, withoutSecrets } from "./job.ts";

/** With links followed as far as the path exists. */
function canonical(location: string): string {
  return isUrl(location) ? location : host.folder(location).id;
}

export function liesWithin(location: string, folder: string): boolean {
  const mark = isUrl(folder) ? "/" : sep;
  const closed = (path: string): string => (path.endsWith(mark) ? path : path + mark);
  return closed(canonical(location)).startsWith(closed(canonical(folder)));
}

export class Roots {
  /** For a job that its own caller runs. */
  static readonly ANYWHERE = new Roots(undefined);

  private constructor(readonly list: readonly string[] | undefined) {}

  static of(given: unknown): Roots {
    if (!Array.isArray(given) || given.length === 0)
      refuse("roots", "a list of folders or s3:// URLs", given);
    const check = (each: unknown): string => {
      const root = checkLocation("A root", each);
      const isFolder = !isUrl(root) && statSync(root, { throwIfNoEntry: false })?.isDirectory();
      if (isFolder || /^s3:\/\/\w[\w.-]*(\/|$)/.test(root)) return canonical(root);
      return fail(
        "INVALID_ARGUMENT",
        `The root ${withoutSecrets(root)} is neither a folder nor s3://BUCKET.`,
      );
    };
    return new Roots(given.map(check));
  }

  check(location: string): string {
    const isInside = (root: string): boolean => !leavesStore(location) && liesWithin(location, root);
    if (!this.list || this.list.some(isInside)) return location;
    const shown = showPath(withoutSecrets(location));
    throw new Forbidden("FILE_ACCESS", `${shown} leads outside the worker's roots, ${this.list.join(", ")}.`);
  }

  /** Any key may be a link, and a store may begin above a root, so each use is checked. */
  async find(location: string): Promise<Place> {
    const place = await findPlace(this.check(location), {});
    return !this.list || place.store instanceof ZipStore
      ? place
      : { ...place, store: this.#confine(place.store) };
  }

  #confine(store: Store): Store {
    const guarded = <Rest extends unknown[], Result>(method: (key: string, ...rest: Rest) => Result) => {
      return (key: string, ...rest: Rest): Result => {
        this.check(store.pathOf?.(key) ?? store.show(key));
        return method.call(store, key, ...rest);
      };
    };
    return {
      id: store.id,
      isRemote: store.isRemote,
      concurrency: store.concurrency,
      show: (key) => store.show(key),
      get: guarded(store.get),
      open: store.open && guarded(store.open),
      set: store.set && guarded(store.set),
      delete: store.delete && guarded(store.delete),
      list: store.list && guarded(store.list),
      pathOf: store.pathOf && guarded(store.pathOf),
    };
  }
}
