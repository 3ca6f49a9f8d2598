// The ways in which a case is called. Each says how the call ended, and throws if that is not what the manual promises.
import { setTimeout as sleep } from "node:timers/promises";
import { array, zeros } from "nearfield";

/** It outlives every call and is never aborted, so a listener that is left on it shows. */
export const { signal: lastingSignal } = new AbortController();

async function check({ parts = (result) => [result], expected }, result) {
  let at = 0;
  for (const part of parts(result)) {
    const values = part.read ? (await part.read()).data : part;
    for (let n = 0; n < values.length; n++, at++)
      if (values[n] !== expected[at]) throw new Error(`Value ${at} is ${values[n]}, not ${expected[at]}.`);
  }
  if (at !== expected.length) throw new Error(`There are ${at} values, not ${expected.length}.`);
}

async function checkAndDispose(each, result) {
  await check(each, result);
  result.dispose?.();
  return "right answers";
}

async function onDevice({ arrays }, device) {
  const entries = Object.entries(arrays).map(async ([name, values]) => [
    name,
    await array(values, { device }),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

function disposeOf(arrays) {
  for (const each of Object.values(arrays)) each.dispose();
}

const endsWith = (code, outcome) => (error) => {
  if (error.name !== "NearfieldError" || error.code !== code) throw error;
  return outcome;
};

/** At once, or within a few milliseconds. */
const someTime = (draw) => (draw() < 0.2 ? undefined : sleep(30 * draw() ** 3));

export const MANNERS = {
  async borrowed(each, device) {
    return checkAndDispose(each, await each.call(each.arrays, { device, signal: lastingSignal }));
  },

  /** Into the same `out`, which takes the path that skips planning. */
  async repeated(each, device) {
    const arrays = await onDevice(each, device);
    const out = each.outShape && (await zeros(each.outShape, { device }));
    for (let turn = 0; turn < 2; turn++) {
      await out?.write(0);
      const result = await each.call(arrays, { device, ...(out && { out }) });
      await (out ? check : checkAndDispose)(each, result);
    }
    disposeOf({ ...arrays, ...(out && { out }) });
    return "right answers";
  },

  async abandoned(each, device) {
    await check(each, await each.call(await onDevice(each, device), { device }));
    return "right answers, never disposed of";
  },

  /** Memory that was freed too soon would go to another call, which would then change this one's answer. */
  async disposed(each, device, draw) {
    const arrays = await onDevice(each, device);
    const calling = each.call(arrays, { device });
    const [outcome] = await Promise.all([
      calling.then(
        (result) => checkAndDispose(each, result).then(() => "right answers, inputs disposed of mid-call"),
        each.readsLate ? endsWith("DISPOSED", "refusals") : undefined,
      ),
      Promise.resolve(someTime(draw)).then(() => disposeOf(arrays)),
    ]);
    return outcome;
  },

  async aborted(each, device, draw) {
    const controller = new AbortController();
    const calling = each.call(each.arrays, { device, signal: controller.signal });
    const [outcome] = await Promise.all([
      calling.then((result) => checkAndDispose(each, result), endsWith("ABORTED", "aborts")),
      Promise.resolve(someTime(draw)).then(() => controller.abort()),
    ]);
    return outcome;
  },

  async mistaken(each, device) {
    const arrays = await onDevice(each, device);
    const accepted = () => Promise.reject(new Error("A mistake was accepted."));
    const outcome = await each
      .mistake(arrays, { device, signal: lastingSignal })
      .then(accepted, endsWith(each.code, "refusals"));
    disposeOf(arrays);
    return outcome;
  },
};
