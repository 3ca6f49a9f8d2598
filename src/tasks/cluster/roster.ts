// The workers that are alive. Each renews an entry that expires by the server's clock, so the machines' own may differ.
// BullMQ would count connections with CLIENT LIST, which managed servers forbid and which spans all databases.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Processor } from "../plan.ts";
import { type Connection, PREFIX, within } from "./connection.ts";

/** A server that has lost its data knows its workers again this soon. */
const MOST_BEAT_MILLISECONDS = 1000;

const NOW = `
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/** The set lasts as long as its last entry. */
const BEAT = `${NOW}
redis.call("ZREMRANGEBYSCORE", KEYS[1], "-inf", now)
redis.call("ZADD", KEYS[1], now + ARGV[2], ARGV[1])
if redis.call("PTTL", KEYS[1]) < tonumber(ARGV[2]) then redis.call("PEXPIRE", KEYS[1], ARGV[2]) end`;

const COUNT = `${NOW}
return redis.call("ZCOUNT", KEYS[1], now, "+inf")`;

const keyOf = (processor: Processor): string => `${PREFIX}:workers:${processor}`;

export async function countWorkers(connection: Connection, processor: Processor): Promise<number> {
  return Number(await connection.redis.eval(COUNT, 1, keyOf(processor)));
}

/** Has a worker counted until it is silent for `lease` milliseconds, or calls the function that this gives. */
export async function enlist(
  connection: Connection,
  processor: Processor,
  lease: number,
  onFault: (error: unknown) => void,
): Promise<() => Promise<unknown>> {
  const [key, name, leaving] = [keyOf(processor), randomUUID(), new AbortController()];
  const beat = (): Promise<unknown> => connection.redis.eval(BEAT, 1, key, name, lease);
  const pause = (): Promise<boolean> =>
    sleep(Math.min(lease / 4, MOST_BEAT_MILLISECONDS), true, { signal: leaving.signal }).catch(() => false);
  await beat();
  // One at a time, since commands wait while the connection is down.
  void (async () => {
    while (await pause()) await beat().catch((error) => leaving.signal.aborted || onFault(error));
  })();
  return () => {
    leaving.abort();
    return within(1, Promise.allSettled([connection.redis.zrem(key, name)]));
  };
}
