// The options that every reader takes for a URL.
import { checkInteger, checkPositive, isRecord } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import type { RequestOptions } from "./stores/requests.ts";
import type { S3Options } from "./stores/s3.ts";

/** How to reach a URL. */
export interface RemoteOptions extends RequestOptions {
  /** For an `s3://` location. */
  readonly s3?: S3Options;
}

export const REMOTE_OPTIONS = ["s3", "headers", "fetch", "concurrency", "retries", "timeout"] as const;

export function checkRemoteOptions({ headers, concurrency, retries, timeout }: RemoteOptions): void {
  if (concurrency !== undefined) checkInteger("concurrency", concurrency, 1);
  if (retries !== undefined) checkInteger("retries", retries);
  if (timeout !== undefined) checkPositive("timeout, in seconds,", timeout);
  const isSendable = ([name, value]: [string, unknown]): boolean =>
    /^[\w-]+$/.test(name) && typeof value === "string" && /^[\t -~]*$/.test(value);
  // The message quotes no value, since a header may be a secret.
  if (
    headers !== undefined &&
    !(isRecord(headers) && !(Symbol.iterator in headers) && Object.entries(headers).every(isSendable))
  )
    fail("INVALID_ARGUMENT", "headers must be a plain object whose values are printable ASCII text.");
}
