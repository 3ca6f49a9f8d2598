import fc from "fast-check";

export const SECONDS = Number(process.env.NEARFIELD_TEST_RANDOM_SECONDS ?? 0);
export const SEED = Number(process.env.NEARFIELD_TEST_RANDOM_SEED ?? (SECONDS ? Date.now() % 1e9 : 1));

/** A long run may go on to shrink what it found. */
export const TIMEOUT = SECONDS ? 1000 * (SECONDS + 1800) : undefined;

/**
 * Checks `count` cases, or as many as fit the time that was asked for. `check` says how many values it compared with the
 * model, and how many it could not because the manual leaves them open.
 */
export async function checkRandom(name, cases, count, check) {
  const tally = { cases: 0, compared: 0, open: 0 };
  const property = fc.asyncProperty(fc.noBias(cases), async (each) => {
    const { compared, open } = await check(each);
    tally.cases++;
    tally.compared += compared;
    tally.open += open;
  });
  const deadline = performance.now() + 1000 * SECONDS;
  let seed = SEED;
  do await fc.assert(property, { numRuns: count, seed: seed++, includeErrorInReport: true });
  while (performance.now() < deadline);
  if (SECONDS) console.log(`${name}, seeds ${SEED} to ${seed - 1}: ${JSON.stringify(tally)}`);
  if (tally.compared <= tally.open) throw new Error(`The model settles too little: ${JSON.stringify(tally)}`);
}
