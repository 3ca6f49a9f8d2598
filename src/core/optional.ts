import { fail, messageOf } from "./errors.ts";

/** Imports a package that is not part of the required install. `entry` is its name or one of its subpaths. */
export async function importOptional<Module>(entry: string, purpose: string): Promise<Module> {
  try {
    // The name is a variable so that bundlers do not demand the package.
    return (await import(/* @vite-ignore */ /* webpackIgnore: true */ entry)) as Module;
  } catch (error) {
    const name = /^(@[^/]+\/)?[^/]+/.exec(entry)?.[0];
    const missing = (error as { code?: string }).code === "ERR_MODULE_NOT_FOUND";
    const problem = missing ? "is not installed" : `could not be loaded (${messageOf(error)})`;
    return fail(
      "MISSING_PACKAGE",
      `${purpose} needs the package ${name}, which ${problem}. Run: npm install ${name}`,
      error,
    );
  }
}
