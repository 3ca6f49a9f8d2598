// What the soak measures between rounds, and what counts as flat.
import { getEventListeners } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { memoryUsage } from "nearfield";
import { lastingSignal } from "./manners.mjs";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

const MiB = 2 ** 20;
/** Only Linux lists them. */
const countOf = (name) => (existsSync(`/proc/self/${name}`) ? readdirSync(`/proc/self/${name}`).length : 0);

/**
 * How far each may rise. Resident memory has room for the pool, which keeps the most that was ever in use at once, and
 * the heap for code that the engine is still optimising.
 */
const ALLOWANCES = {
  "live bytes": 0,
  "resident MiB": 64,
  "heap MiB": 3,
  "open files": 0,
  threads: 0,
  "timers and requests": 0,
  listeners: 0,
};

/** Devices of one name share their memory. */
function liveBytes(devices) {
  const byName = new Map(devices.map((each) => [each.name, memoryUsage(each).liveBytes]));
  return [...byName.values()].reduce((a, b) => a + b);
}

/** Nothing is running, so whatever outlasts a collection is being kept. */
export async function measure(devices) {
  for (let turn = 0; turn < 2 || (turn < 10 && liveBytes(devices) > 0); turn++) {
    collect();
    await sleep(10);
  }
  const { rss, heapUsed } = process.memoryUsage();
  return {
    "live bytes": liveBytes(devices),
    "resident MiB": rss / MiB,
    "heap MiB": heapUsed / MiB,
    "open files": countOf("fd"),
    threads: countOf("task"),
    "timers and requests": process.getActiveResourcesInfo().length,
    listeners: getEventListeners(lastingSignal, "abort").length,
  };
}

const median = (values) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];

/** The first quarter of the samples is warm-up. Each gauge's median over the second is compared with that over the last. */
export function trends(samples) {
  const quarter = Math.floor(samples.length / 4);
  return Object.entries(ALLOWANCES).map(([gauge, allowance]) => {
    const values = samples.map((sample) => sample[gauge]);
    const [early, late] = [values.slice(quarter, 2 * quarter), values.slice(-quarter)].map(median);
    return { gauge, early, late, isFlat: late <= (gauge === "live bytes" ? 0 : early) + allowance };
  });
}
