// A connection to Redis or Valkey, and the queues on it.

import { setTimeout as sleep } from "node:timers/promises";
import type * as Bull from "bullmq";
import type { Redis } from "ioredis";
import { fail, messageOf } from "../../core/errors.ts";
import { importOptional } from "../../core/optional.ts";
import { environment } from "../../core/runtime.ts";
import type { Processor } from "../plan.ts";

export const PREFIX = "nearfield";
const CONNECT_SECONDS = 4;
/** How a server in cluster mode answers a script whose keys are in different slots, as those of a flow are. */
const SHARDED = /^(CROSSSLOT|CLUSTERDOWN|MOVED)/;

/** Undefined if the work takes longer. It is then left to itself. */
export async function within<T>(seconds: number, work: Promise<T>): Promise<T | undefined> {
  const timer = new AbortController();
  const late = sleep(1000 * seconds, undefined, { signal: timer.signal }).catch(() => undefined);
  return Promise.race([work, late]).finally(() => timer.abort());
}

function parse(given: unknown): URL {
  const url = typeof given === "string" && URL.canParse(given) ? new URL(given) : undefined;
  // The message quotes nothing, since the text may hold a password.
  if (!url || !/^rediss?:$/.test(url.protocol) || !url.hostname || !/^(\/\d*)?$/.test(url.pathname))
    fail("INVALID_ARGUMENT", "A cluster is redis://HOST:PORT, or rediss://HOST:PORT for TLS.");
  return url;
}

function unescaped(text: string): string | undefined {
  try {
    return decodeURIComponent(text) || undefined;
  } catch {
    return text;
  }
}

export class Connection {
  readonly #queues = new Map<Processor, Bull.Queue>();
  #flows: Bull.FlowProducer | undefined;

  private constructor(
    readonly bull: typeof Bull,
    readonly redis: Redis,
    /** Without the password. */
    readonly shown: string,
  ) {}

  /** The first try must succeed. After that it reconnects for as long as it is open. */
  static async open(given: unknown): Promise<Connection> {
    const url = parse(given);
    const [bull, { Redis }] = await Promise.all([
      importOptional<typeof Bull>("bullmq", "A cluster", "bullmq ioredis"),
      importOptional<typeof import("ioredis")>("ioredis", "A cluster", "bullmq ioredis"),
    ]);
    const host = url.hostname.replace(/^\[|\]$/g, "");
    let [hasConnected, cause] = [false, undefined as unknown];
    const redis = new Redis({
      host,
      port: url.port ? Number(url.port) : undefined,
      db: Number(url.pathname.slice(1)),
      username: unescaped(url.username),
      password: unescaped(url.password) ?? environment("NEARFIELD_CLUSTER_PASSWORD"),
      tls:
        url.protocol === "rediss:" ? { servername: /^[\d.]+$|:/.test(host) ? undefined : host } : undefined,
      lazyConnect: true,
      disconnectTimeout: 100,
      maxRetriesPerRequest: null,
      retryStrategy: (tries) => (hasConnected ? Math.min(100 * tries, 1000) : null),
    });
    redis.on("error", (error) => {
      cause ??= error;
    });
    const greeting = redis.connect().then(() => redis.eval("return 1", 2, `${PREFIX}:a`, `${PREFIX}:b`));
    const answer = await within(CONNECT_SECONDS, greeting).catch((error) => {
      if (cause === undefined || SHARDED.test(messageOf(error))) cause = error;
    });
    const shown = `${url.protocol}//${url.host}`;
    if (answer === undefined || cause !== undefined) {
      redis.disconnect();
      const reason = cause === undefined ? `it gave no answer in ${CONNECT_SECONDS} s` : reasonOf(cause);
      const verb = SHARDED.test(messageOf(cause)) ? "use" : "reach";
      fail("CLUSTER_UNAVAILABLE", `Cannot ${verb} the cluster at ${shown}: ${reason}.`);
    }
    hasConnected = true;
    return new Connection(bull, redis, shown);
  }

  readonly refused = (error: unknown): never =>
    fail("CLUSTER_UNAVAILABLE", `The cluster at ${this.shown} refused a command: ${messageOf(error)}`, error);

  get settings(): { connection: Bull.ConnectionOptions; prefix: string } {
    return { connection: this.redis as Bull.ConnectionOptions, prefix: PREFIX };
  }

  // Faults of the connection show as commands that wait, so the events that repeat them are dropped.
  queue(processor: Processor): Bull.Queue {
    const queue =
      this.#queues.get(processor) ??
      new this.bull.Queue(processor, this.settings).on("error", () => undefined);
    this.#queues.set(processor, queue);
    return queue;
  }

  get flows(): Bull.FlowProducer {
    this.#flows ??= new this.bull.FlowProducer(this.settings).on("error", () => undefined);
    return this.#flows;
  }

  async close(): Promise<void> {
    await within(1, Promise.allSettled([...this.#queues.values(), this.#flows].map((each) => each?.close())));
    this.redis.disconnect();
  }
}

function reasonOf(error: unknown): string {
  const { code } = error as { code?: string };
  const message = messageOf(error).replace(/\.$/, "");
  if (/^(NOAUTH|WRONGPASS)/.test(message))
    return "the password is missing or wrong. Put it in the URL or in NEARFIELD_CLUSTER_PASSWORD";
  if (SHARDED.test(message))
    return "the server is in cluster mode, which spreads a job's keys over shards. Use one with cluster mode off";
  if (/CERT|SIGNATURE/.test(code ?? ""))
    return `${message}. NODE_EXTRA_CA_CERTS names further authorities to trust`;
  return code === "ECONNREFUSED"
    ? "nothing is listening there"
    : message || (code ?? "the connection failed");
}
