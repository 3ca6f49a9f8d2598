// Runs the cases in a child process, and starts another after any case that ends one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const CHILD = fileURLToPath(new URL("./child.mjs", import.meta.url));
const HEAP_MIB = 512;
/** The child caps its own CPU time. This ends one that never comes back, and leaves room for a busy machine. */
const SILENT_SECONDS = 40;

async function runChild(settings, codecs, record) {
  const child = spawn(
    process.execPath,
    [`--max-old-space-size=${HEAP_MIB}`, CHILD, JSON.stringify(settings)],
    {
      env: { ...process.env, NEARFIELD_CODECS: codecs === "portable" ? codecs : "" },
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    },
  );
  const closed = once(child, "close");
  let [current, last, printed, silence, isFinished] = [undefined, undefined, "", 0, false];
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (printed = (printed + text).slice(0, 600)));
  const watchdog = setInterval(() => ++silence > SILENT_SECONDS && child.kill("SIGKILL"), 1000);
  for await (const line of createInterface({ input: child.stdio[3] })) {
    const message = JSON.parse(line);
    silence = 0;
    if (message.isFinished) isFinished = true;
    else if (message.outcome === undefined) current = last = message;
    else {
      record(current, message.outcome, message.seconds);
      current = undefined;
    }
  }
  const [status, signal] = await closed;
  clearInterval(watchdog);
  if (!last && !isFinished) throw new Error(`The fuzzer did not start: ${printed}`);
  if (current)
    record(current, silence > SILENT_SECONDS ? "hangs" : `crashes (${signal ?? status}): ${printed}`);
  else if (printed || status !== 0)
    record(last, `a case up to this one printed, or ended with ${signal ?? status}: ${printed}`);
  return isFinished ? Infinity : last.index + 1;
}

/** `codecs` is "system" or "portable". A case is known by its index together with the seed, `only` and `files`. */
export async function fuzz({
  seed,
  codecs,
  from = 0,
  cases = 2 ** 31,
  seconds,
  only = "",
  files = [],
  onFault,
}) {
  const [counts, faults] = [{}, []];
  const record = ({ index, kind, name, isCut }, outcome, cpuSeconds = 0) => {
    const isFault = outcome !== "read" && outcome !== "refused";
    counts[kind] ??= { cases: 0, cut: 0, read: 0, refused: 0, faults: 0, slowestMs: 0 };
    counts[kind].cases++;
    counts[kind].slowestMs = Math.max(counts[kind].slowestMs, Math.round(1000 * cpuSeconds));
    counts[kind].cut += Number(isCut);
    counts[kind][isFault ? "faults" : outcome]++;
    if (!isFault) return;
    faults.push(
      `${name}${isCut ? ", cut short" : ""} (--seed ${seed} --codecs ${codecs} --case ${index}): ${outcome}`,
    );
    onFault?.(faults.at(-1));
  };
  const [to, deadline] = [from + cases, seconds && Date.now() + 1000 * seconds];
  for (let next = from; next < to; )
    next = await runChild({ seed, from: next, to, only, files, deadline }, codecs, record);
  return { counts, faults };
}
