// Unchecked kernels that touch one element of each kind of memory, inside it or just outside. Prints what the guard said.
import { array, device, zeros } from "nearfield";
import { f, kernel } from "nearfield/kernel";
import { operation } from "../../dist/engine/arrays/call.js";
import { launchOf } from "../../dist/engine/memory/programs.js";

const LENGTH = 5;
const cpu = await device("native", { threads: 2 });
const out = await zeros([1], { device: cpu });

const reader = (k, source) => k.output("out", "float32").store(0, source.load(k.uniform("at", "index")));
const unchecked = (name, body) => kernel(name, body, { checked: false });
const reads = unchecked("reads", (k) => reader(k, k.input("x", "float32")));
const writes = unchecked("writes", (k) => k.output("x", "uint8").store(k.uniform("at", "index"), 1));
const keeps = unchecked("keeps", (k) => {
  const own = k.privateArray("float32", LENGTH);
  k.for(0, LENGTH, (n) => own.store(n, f`float32(${n})`));
  reader(k, own);
});

/** Only the library's own kernels have scratch and temporaries. */
const internal = (name, source, at, work) =>
  operation(name, { device: cpu }, [], async (call) => {
    await call.open();
    const x = (await call.allocate([LENGTH], "float32")).storage;
    const program = await call.program(name, () => ({ name, body: (k) => reader(k, source(k)) }));
    await call.run([launchOf(program, { x, at, out: out.storage }, { size: 1, cost: 1, bytes: 0, ...work })]);
  });
const scratch = (k) => k.scratch("float32");

const KINDS = {
  borrowed: (at) => reads.run({ x: new Float32Array(99).subarray(40, 40 + LENGTH), out, at }),
  device: async (at) => reads.run({ x: await array(new Float32Array(LENGTH), { device: cpu }), out, at }),
  written: async (at) => writes.run({ x: await zeros([LENGTH], { device: cpu, dtype: "uint8" }), at }),
  temporary: (at) => internal("temporary", (k) => k.input("x", "float32"), at),
  private: (at) => keeps.run({ out, at }),
  scratch: (at) => internal("scratch", scratch, at, { scratchBytes: 4 * LENGTH }),
  "a worker's scratch": (at) => internal("scratch", scratch, at, { scratchBytes: 4 * LENGTH, cost: 1e9 }),
};

let uncaught = 0;
process.on("uncaughtException", () => uncaught++);
const outside = process.env.NEARFIELD_TEST_GUARD === "upper" ? LENGTH : -1;
const said = {};
for (const [kind, touch] of Object.entries(KINDS)) {
  await touch(0);
  await touch(LENGTH - 1);
  said[kind] = await touch(outside).then(
    () => "nothing",
    ({ message }) => message,
  );
}
setImmediate(() => console.log(JSON.stringify({ said, uncaught })));
