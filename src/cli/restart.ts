// Under `ulimit -v`, WebAssembly needs a flag that Node takes only at its start. Node's own `fetch` is among its users.
import { loadKoffi } from "../engine/devices/native/loader.ts";
import { addressRoom, LEAN_WASM_FLAG } from "../engine/threads/address-space.node.ts";

const F_SETFD = 2;
/** Those of the device, of `fetch`, of two zstd codecs and of LAZ, and a share for all else. */
const MOST_MEMORIES = 6;

/** Replaces this process, so that its id, signals and exit status stay the caller's. If it cannot, it returns. */
export function restartIfCramped(): void {
  const { execPath, execArgv, argv, versions } = process;
  if (addressRoom() === Infinity || execArgv.includes(LEAN_WASM_FLAG) || versions.bun || versions.deno)
    return;
  // A parent's channel for messages would not survive.
  if (process.send || !process.allowedNodeEnvironmentFlags.has(LEAN_WASM_FLAG)) return;
  try {
    const libc = loadKoffi().load(null);
    // Node marks the standard streams to be closed by `exec`.
    for (const stream of [0, 1, 2]) libc.func("int fcntl(int, int, int)")(stream, F_SETFD, 0);
    // Each memory would still reserve 2 or 4 GiB, however little it uses.
    const pages = Math.min(2 ** 16, Math.floor(addressRoom() / MOST_MEMORIES / 2 ** 16));
    const line = [
      execPath,
      LEAN_WASM_FLAG,
      `--wasm-max-mem-pages=${pages}`,
      ...execArgv,
      ...argv.slice(1),
      null,
    ];
    libc.func("int execv(const char *, const char **)")(execPath, line);
  } catch {
    // Whatever needs WebAssembly will say what to do.
  }
}
