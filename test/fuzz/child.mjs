// Reads damaged files one after another. It names each case before it starts, so that a crash or a hang has a name.
import { readFileSync, writeSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { cut, seeded } from "./damage.mjs";

/** No subject is larger than a few hundred KiB. */
const CAPS = { cpuSeconds: 5, allocation: 2 ** 28, resident: 2 ** 30 };
const CODES =
  /^(INVALID_(FILE|ARGUMENT|FORMULA)|UNSUPPORTED_DTYPE|SHAPE_MISMATCH|LIMIT_EXCEEDED|FILE_ACCESS)$/;

const { seed, from, to, only, files, deadline = Infinity } = JSON.parse(process.argv[2]);
const say = (message) => writeSync(3, `${JSON.stringify(message)}\n`);

// Memory that is never touched does not count as resident, so requests for it are caught where they are made.
let greed;
for (const name of Object.getOwnPropertyNames(globalThis).filter((each) =>
  /(\d\d?Array|ArrayBuffer)$/.test(each),
)) {
  globalThis[name] = new Proxy(globalThis[name], {
    construct(Type, args, Target) {
      const bytes = typeof args[0] === "number" ? args[0] * (Type.BYTES_PER_ELEMENT ?? 1) : 0;
      if (bytes <= CAPS.allocation)
        return Reflect.construct(Type, args, Target === globalThis[name] ? Type : Target);
      greed = new Error(`asks for ${bytes} bytes at once`);
      throw greed;
    },
  });
}
const { NearfieldError } = await import("nearfield");
const { allSubjects, subjectsOfFile } = await import("./subjects.mjs");

const given = files.flatMap((path) => subjectsOfFile(path, new Uint8Array(readFileSync(path))));
const subjects = (files.length > 0 ? given : await allSubjects()).filter(({ name }) =>
  new RegExp(only).test(name),
);
if (subjects.length === 0) throw new Error(`No subject matches ${only}.`);
// The kinds take turns, however many subjects each has.
const kinds = [...new Set(subjects.map(({ kind }) => kind))].map((kind) =>
  subjects.filter((each) => each.kind === kind),
);

/** "read" or "refused", unless it throws. */
async function attempt(subject, bytes, isCut) {
  // A sound file must be read, or the damage would prove nothing.
  subject.sound ??= await subject.read(subject.bytes).catch((cause) => {
    throw new Error(`the sound file is not read: ${cause.message}`);
  });
  try {
    const { values, notes = [] } = await subject.read(bytes);
    const isSilent = notes.length <= (subject.sound.notes?.length ?? 0);
    if (isCut && subject.isBinary && isSilent && !isDeepStrictEqual(values, subject.sound.values))
      throw new Error("reads as if it were whole");
    return "read";
  } catch (error) {
    const isClear = error instanceof NearfieldError && CODES.test(error.code) && error.message.length < 2000;
    if (!isClear || /[\r\n]|\[object |(?<!got |is )\bundefined\b(?!")|NaN (bytes|rows)/.test(error.message))
      throw error;
    return "refused";
  }
}

for (let index = from; index < to && Date.now() < deadline; index++) {
  const [ofKind, round] = [kinds[index % kinds.length], Math.floor(index / kinds.length)];
  const random = seeded(`${seed} ${index}`);
  const subject = ofKind[(round + seeded(`${seed}`)(ofKind.length)) % ofKind.length];
  const isCut = subject.canBeCut !== false && random(5) === 0;
  const bytes = (isCut ? cut : subject.ways[random(subject.ways.length)])(subject.bytes, random);
  say({ index, kind: subject.kind, name: subject.name, isCut });
  greed = undefined;
  const before = process.cpuUsage();
  let outcome = await attempt(subject, bytes, isCut).catch((error) => error);
  const { user, system } = process.cpuUsage(before);
  const seconds = (user + system) / 1e6;
  if (seconds > CAPS.cpuSeconds) outcome = `took ${Math.round(seconds)} s`;
  const isSwollen = 1024 * process.resourceUsage().maxRSS > CAPS.resident;
  outcome = isSwollen ? "took more than 1 GiB" : (greed ?? outcome);
  say({ seconds, outcome: outcome?.stack?.split("\n").slice(0, 5).join("\n") ?? String(outcome) });
  // The peak never falls again, so the next case needs a new process.
  if (isSwollen) process.exit();
}
say({ isFinished: true });
