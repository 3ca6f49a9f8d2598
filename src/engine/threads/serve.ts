// The worker's side of the pool.
import { host } from "#threads";
import { messageOf, NearfieldError } from "../../core/errors.ts";
import { Limiter } from "../../core/eventually.ts";

type TaskModule = Record<string, (input: unknown) => unknown>;

/** Bundlers can follow only literal imports, so modules for browsers are named in `registry`. */
export function serve(registry: Readonly<Record<string, () => Promise<object>>>): void {
  const loaded = new Map<string, TaskModule>();
  // One at a time, since Deno 2.8.0 fails to find Node's modules for imports that overlap in a worker.
  const imports = new Limiter(1);
  const load = (module: string) => imports.run(() => registry[module]?.() ?? host.importUrl(module));
  host.listen(async ({ id, module, name, input }) => {
    try {
      const functions = loaded.get(module) ?? ((await load(module)) as TaskModule);
      loaded.set(module, functions);
      return { id, output: await functions[name](input) };
    } catch (error) {
      if (error instanceof NearfieldError)
        return { id, failure: { code: error.code, message: error.message } };
      return { id, failure: { message: `A task failed on a worker thread: ${messageOf(error)}` } };
    }
  });
}
