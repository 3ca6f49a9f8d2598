import { fail } from "../core/errors.ts";
import type { ZarrHost } from "./host.ts";

export const host: ZarrHost = {
  urlOf: (path) =>
    globalThis.location && !path.startsWith("file:") ? new URL(path, globalThis.location.href) : undefined,
  normalise: (path) => path,
  isFile: () => false,
  folder: () =>
    fail("FILE_ACCESS", "There are no local files here. Open a URL, a Map, or the bytes of a zip file."),
  disk: undefined,
  workersEncode: false,
  workerContext: () => undefined,
  lend: () => undefined,
  prepare: () => undefined,
};
