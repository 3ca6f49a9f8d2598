// HTTP requests: bounded, timed, and tried again when the fault may pass.
import { concatenate } from "../../core/bytes.ts";
import { fail, NearfieldError, throwIfAborted } from "../../core/errors.ts";
import { Limiter } from "../../core/eventually.ts";
import { plural } from "../../core/text.ts";
import { USUAL_CONCURRENCY } from "./store.ts";

export interface RequestOptions {
  /** Sent with every request. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Makes every request, in place of the global `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** The most requests in flight; 16 by default. */
  readonly concurrency?: number;
  /** Further tries after a 429, a 5xx, a time-out or a dropped connection; 5 by default. */
  readonly retries?: number;
  /** The seconds that a server may stay silent; 30 by default. */
  readonly timeout?: number;
}

export interface Question {
  readonly url: URL;
  readonly method: "GET" | "PUT" | "DELETE";
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Uint8Array;
  readonly redirect?: RequestRedirect;
}

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Uint8Array;
}

/** The server refused, which some do for a key that is merely absent. */
export class Forbidden extends NearfieldError {}

/** A fault that another try may not meet. Its message is our own, and so holds no secret. */
export class PassingFault extends Error {
  constructor(
    message: string,
    readonly waitSeconds = 0,
  ) {
    super(message);
  }
}

const FIRST_WAIT_SECONDS = 0.1;
const LONGEST_WAIT_SECONDS = 20;
/** An upload is silent while it lasts, and is given time at this rate. */
const SLOWEST_UPLOAD_BYTES = 100_000;
const MOST_BODY_BYTES = 2 ** 32 - 1;

function pause(seconds: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : 1000 * seconds);
    signal?.addEventListener("abort", end);
  });
}

async function bodyOf(response: Response, onBytes: () => void): Promise<Uint8Array> {
  const reader = response.body?.getReader();
  const parts: Uint8Array[] = [];
  let length = 0;
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    onBytes();
    parts.push(next.value);
    length += next.value.length;
    if (length > MOST_BODY_BYTES) fail("LIMIT_EXCEEDED", "The server sent more than 4 GiB for one key.");
  }
  const declared = Number(response.headers.get("content-length"));
  if (reader && length < declared && !response.headers.has("content-encoding") && response.type !== "cors")
    throw new PassingFault(`the server sent only ${length} of ${declared} bytes`);
  return concatenate(parts);
}

/** A runtime's own message may quote a URL or a header, so only its code is passed on. */
function faultOf(error: unknown): PassingFault {
  const { code = (error as { code?: unknown })?.code } =
    (error as { cause?: { code?: unknown } })?.cause ?? {};
  const isCode = typeof code === "string" && /^[A-Z_0-9]+$/.test(code);
  const inBrowser = globalThis.location ? " (or the server's CORS settings forbid this page)" : "";
  return new PassingFault(`the connection failed${isCode ? ` (${code})` : inBrowser}`);
}

export class Requester {
  readonly concurrency: number;
  readonly #limiter: Limiter;
  readonly #options: RequestOptions;

  constructor(options: RequestOptions) {
    this.#options = options;
    this.concurrency = options.concurrency ?? USUAL_CONCURRENCY;
    this.#limiter = new Limiter(this.concurrency);
  }

  /** `ask` is called for each try, so that a signature is fresh; `accept` may throw a `PassingFault` too. */
  async send<T>(
    what: string,
    ask: () => Question | Promise<Question>,
    accept: (answer: Answer) => T,
    signal?: AbortSignal,
  ): Promise<T> {
    const { retries = 5 } = this.#options;
    return this.#limiter.run(async () => {
      for (let tries = 1; ; tries++) {
        throwIfAborted(signal);
        try {
          return accept(await this.#exchange(await ask(), signal));
        } catch (error) {
          throwIfAborted(signal);
          if (!(error instanceof PassingFault)) throw error;
          if (tries > retries)
            fail("FILE_ACCESS", `Cannot ${what}: ${error.message}, in ${plural(tries, "try", "tries")}.`);
          const backOff = FIRST_WAIT_SECONDS * 2 ** (tries - 1) * (0.5 + Math.random() / 2);
          await pause(Math.min(LONGEST_WAIT_SECONDS, Math.max(backOff, error.waitSeconds)), signal);
        }
      }
    });
  }

  async #exchange(
    { url, method, headers, body, redirect }: Question,
    signal: AbortSignal | undefined,
  ): Promise<Answer> {
    const { timeout = 30, fetch = globalThis.fetch } = this.#options;
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    // A race, since a caller's own `fetch` may ignore the signal.
    const stopped = new Promise<never>((_, reject) => controller.signal.addEventListener("abort", reject));
    let timer: ReturnType<typeof setTimeout> | undefined;
    const allow = (seconds: number): void => {
      clearTimeout(timer);
      if (!controller.signal.aborted) timer = setTimeout(stop, Math.min(1000 * seconds, 2 ** 31 - 1));
    };
    const receive = async (): Promise<Answer> => {
      const init = {
        method,
        headers: { ...this.#options.headers, ...headers },
        body: body as BodyInit,
        redirect,
        signal: controller.signal,
      };
      const response = await fetch(url.href, init);
      return {
        status: response.status,
        headers: response.headers,
        body: await bodyOf(response, () => allow(timeout)),
      };
    };
    signal?.addEventListener("abort", stop);
    allow(timeout + (body?.length ?? 0) / SLOWEST_UPLOAD_BYTES);
    try {
      const answer = await Promise.race([receive(), stopped]);
      if (answer.status !== 408 && answer.status !== 429 && (answer.status < 500 || answer.status === 501))
        return answer;
      throw new PassingFault(
        `the server answered ${answer.status}`,
        Number(answer.headers.get("retry-after")) || 0,
      );
    } catch (error) {
      const timedOut = controller.signal.aborted;
      stop();
      if (error instanceof PassingFault || error instanceof NearfieldError) throw error;
      throw timedOut ? new PassingFault(`the server was silent for ${timeout} s`) : faultOf(error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }
}
