// Importing this puts everything that native kernels can touch between guard pages, at its exact size: device arrays,
// temporaries, borrowed typed arrays (read-only too), scratch and private arrays. NEARFIELD_TEST_GUARD is the side that
// arrays lie flush against: upper, lower, or either, which draws one for each array.

import { isInterim, Tiers } from "../../dist/engine/devices/auto/tiers.js";
import { CpuBackend } from "../../dist/engine/devices/cpu/backend.js";
import { CudaAllocator } from "../../dist/engine/devices/cuda/allocator.js";
import { NativeAllocator } from "../../dist/engine/devices/native/allocator.js";
import { ObjectCache } from "../../dist/engine/devices/native/cache.js";
import { waitForCompiler } from "../../dist/engine/devices/native/waiting.js";
import { buffersOf } from "../../dist/engine/language/ir.js";
import { MemoryPool } from "../../dist/engine/memory/pool.js";
import { Storage } from "../../dist/engine/memory/storage.js";
import { canBeTakenAway } from "../../dist/engine/threads/vigil.js";
import { openGuardPages } from "./guard-pages.mjs";

const upperShare = { upper: 1, lower: 0, either: 0.5 }[process.env.NEARFIELD_TEST_GUARD];
if (upperShare === undefined) throw new Error("NEARFIELD_TEST_GUARD must be upper, lower or either.");
const pages = await openGuardPages(upperShare);

function wrap({ prototype }, name, wrapper) {
  const original = prototype[name];
  if (!original) throw new Error(`There is no method ${name} to guard.`);
  prototype[name] = function (...args) {
    return wrapper(this, original.bind(this), ...args);
  };
}

const deviceMemory = new WeakSet();

function guarded(exactBytes, rest) {
  const { address, buffer } = pages.allocate(exactBytes);
  deviceMemory.add(buffer);
  return { address, home: { buffer }, byteOffset: 0, exactBytes, ...rest };
}

/** The stand-in for a card ends every other allocation at a forbidden page. Its arrays keep the alignment of a quad. */
function movedToTheEnd(block, bytes) {
  const { address, bytes: room } = block.buffer;
  if ((address + room) % 4096 !== 0 || Math.random() >= upperShare) return block;
  return { buffer: { ...block.buffer, address: address + room - 16 * Math.ceil(bytes / 16), block } };
}

// The pool's own block is taken too and left untouched, so that its accounts and limits stay as they are.
wrap(MemoryPool, "acquire", (pool, acquire, bytes) => {
  const pending = acquire(bytes);
  const onCard = pool.allocator instanceof CudaAllocator;
  if (!onCard && !(pool.allocator instanceof NativeAllocator)) return pending;
  const replace = (block) =>
    onCard ? movedToTheEnd(block, bytes) : { buffer: guarded(bytes, { bytes: block.buffer.bytes, block }) };
  return pending instanceof Promise ? pending.then(replace) : replace(pending);
});
wrap(MemoryPool, "release", (_, release, block) => {
  if (block.buffer.exactBytes !== undefined) pages.free(block.buffer.address, block.buffer.exactBytes);
  release(block.buffer.block ?? block);
});

wrap(NativeAllocator, "borrow", (_, borrow, data) => {
  if (!borrow(data)) return undefined;
  const copy = guarded(data.byteLength, { bytes: data.byteLength, holders: 1 });
  const original = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  new Uint8Array(copy.home.buffer).set(original);
  // Kernels may write the parts of the device's own memory that a job lends, and a result that no caller has yet.
  const isOwn = data.buffer instanceof ArrayBuffer && !canBeTakenAway(data.buffer);
  if (isOwn || deviceMemory.has(data.buffer)) copy.original = original;
  else pages.freeze(copy.address, copy.bytes);
  return copy;
});
wrap(Storage, "retain", ({ buffer }, retain) => {
  if (buffer.holders) buffer.holders++;
  return retain();
});
wrap(Storage, "release", ({ buffer }, release) => {
  if (buffer.holders && --buffer.holders === 0) pages.free(buffer.address, buffer.bytes);
  release();
});

// A kernel with scratch gets its size as a last uniform, and its C is rewritten to ask for guarded memory.
const isNative = (backend) => backend.allocator instanceof NativeAllocator;

wrap(CpuBackend, "compile", async (backend, compile, kernel) => {
  if (!isNative(backend) || !kernel.memories.some(({ space }) => space === "scratch")) return compile(kernel);
  const uniforms = [...kernel.uniforms, { name: "scratch bytes", type: "int64" }];
  const withSize = await compile({ ...kernel, uniforms });
  return { ...withSize, kernel, withSize };
});

// `auto` waits for its compiler here, or a kernel that runs once would go unguarded.
wrap(Tiers, "programFor", async (tiers, programFor, kernel) => {
  const program = await programFor(kernel);
  if (isInterim(program)) await waitForCompiler(kernel.name, tiers.build(program));
  return program;
});

for (const name of ["find", "load"])
  wrap(ObjectCache, name, (_, original, source, ...rest) => original(withGuards(source), ...rest));

// An alias names the code without its guards, and other processes share the cache.
for (const name of ["remember", "recall"]) wrap(ObjectCache, name, () => undefined);

function withGuards(source) {
  if (source.includes("guard_local")) return source;
  // A section's arrays live beside those of the kernel that calls it.
  let locals = source.startsWith("#define SECTION") ? 128 : 0;
  let text = source.replace(
    /(\w+) (m\d+)\[(\d+)\] __attribute__\(\(aligned\(64\)\)\);/g,
    (_, type, name, length) =>
      `${type} *const ${name} = guard_local(${++locals}, ${length} * sizeof(${type}));`,
  );
  if (text.includes("*)scratch;")) {
    const [, size] = [...text.matchAll(/ p\d+ = (.*);/g)].at(-1);
    text = text.replace(/^void run\(.*$/m, (opening) => `${opening}\n  scratch = guard_local(0, ${size});`);
  }
  return text === source ? source : `void *guard_local(int, long);\n${text}`;
}

wrap(CpuBackend, "run", (backend, run, launches, signal) => {
  if (!isNative(backend)) return run(launches, signal);
  const sized = launches.map((launch) => {
    const { program, uniforms, scratchBytes } = launch;
    if (!program.withSize) return launch;
    return { ...launch, program: program.withSize, uniforms: [...uniforms, scratchBytes] };
  });
  const running = run(sized, signal);
  return running ? running.finally(() => check(launches)) : check(launches);
});

function check(launches) {
  for (const { original, home } of launches.flatMap(({ buffers }) => buffers))
    original?.set(new Uint8Array(home.buffer));
  const address = pages.takeFault();
  if (address === 0) return;
  const error = new Error(describeFault(address, launches));
  // Uncaught as well, in case the test expects its call to fail.
  setImmediate(() => {
    throw error;
  });
  throw error;
}

function describeFault(address, launches) {
  const kernels = (some) => [...new Set(some.map(({ program }) => `"${program.kernel.name}"`))].join(" or ");
  const isNear = (buffer) =>
    address > buffer.address - 2 ** 15 && address < buffer.address + buffer.exactBytes + 2 ** 15;
  const suspects = launches.filter(({ buffers }) => buffers.some(isNear));
  if (suspects.length === 0)
    return `Guard page: ${kernels(launches)} left its scratch, a private array or all its arrays.`;
  const [{ program, buffers }] = suspects;
  const n = buffers.findIndex(isNear);
  const place = `byte ${address - buffers[n].address} of ${buffersOf(program.kernel)[n].name}`;
  return `Guard page: ${kernels(suspects)} touched ${place}, which has ${buffers[n].exactBytes} bytes.`;
}
