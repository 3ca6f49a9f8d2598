// Finds and runs the system's C compiler.
import { execFile } from "node:child_process";
import { accessSync, constants, readFileSync, realpathSync, statSync } from "node:fs";
import { arch, cpus, platform } from "node:os";
import { delimiter, join, sep } from "node:path";
import { environment } from "../../core/runtime.ts";

export const FLAGS: readonly string[] = [
  "-O2",
  arch().startsWith("arm") || arch() === "ppc64" ? "-mcpu=native" : "-march=native",
  // Fused multiply-adds would make results differ from WebAssembly's.
  "-ffp-contract=off",
  "-fno-math-errno",
  "-fno-strict-aliasing",
  "-fwrapv",
  "-fPIC",
  "-shared",
  "-pipe",
  "-w",
];

export interface Compiler {
  readonly path: string;
  /** Changes whenever the same source might give different code: with the compiler, its flags or the processor. */
  readonly identity: string;
}

export function findCompiler(): Compiler {
  const chosen = environment("NEARFIELD_CC");
  const folders = environment("PATH")?.split(delimiter).filter(Boolean) ?? [];
  const candidates = (chosen ? [chosen] : ["cc", "gcc", "clang"]).flatMap((name) =>
    name.includes(sep) ? [name] : folders.map((folder) => join(folder, name)),
  );
  const path = candidates.find(isExecutable);
  if (!path) {
    throw new Error(
      chosen
        ? `NEARFIELD_CC names "${chosen}", which is not a program`
        : "no C compiler (cc, gcc or clang) is on the PATH",
    );
  }
  const { size, mtimeMs } = statSync(path);
  return { path, identity: [realpathSync(path), size, mtimeMs, ...FLAGS, processorIdentity()].join(" ") };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function processorName(): string {
  return cpus()[0]?.model.trim() || arch();
}

/** Virtual machines give different processors the same name, so the features count too. */
function processorIdentity(): string {
  let features = "";
  try {
    features = /^(flags|Features)\s*:.*$/m.exec(readFileSync("/proc/cpuinfo", "utf8"))?.[0] ?? "";
  } catch {
    // Only Linux lists them.
  }
  return [platform(), arch(), processorName(), features].join(" ");
}

/** The compiler's own temporary files go to `folder`, which is known to be writable. */
export function compileC({ path }: Compiler, source: string, output: string, folder: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const options = { env: { ...process.env, TMPDIR: folder } };
    const child = execFile(path, [...FLAGS, "-x", "c", "-", "-o", output], options, (error, _, stderr) => {
      if (!error) return resolve();
      const lines = stderr.split("\n").filter(Boolean);
      const reason =
        lines.find((line) => /error/i.test(line)) ?? lines[0] ?? `status ${error.code ?? error.signal}`;
      reject(new Error(`the C compiler ${path} failed (${reason.trim()})`));
    });
    // A compiler that exits early closes the pipe; its status says why.
    child.stdin?.on("error", () => undefined).end(source);
  });
}
