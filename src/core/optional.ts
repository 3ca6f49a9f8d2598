import { fail, messageOf } from "./errors.ts";

/** Explains why a package that is not part of the required install could not be imported. `install` is for npm. */
export function missingPackage(name: string, purpose: string, error: unknown, install = name): never {
  // In place of an absent package, bundlers leave code that throws.
  const isAbsent = /^(Cannot find (package|module)|Could not resolve) ['"]/.test(messageOf(error));
  const problem = isAbsent ? "is not installed" : `could not be loaded (${messageOf(error)})`;
  const message = `${purpose} needs the package ${name}, which ${problem}. Run: npm install ${install}`;
  return fail("MISSING_PACKAGE", message, error);
}

/** Imports an optional package that only Node can use. */
export async function importOptional<Module>(name: string, purpose: string, install = name): Promise<Module> {
  try {
    // The name is a variable so that bundlers do not demand the package.
    return (await import(/* @vite-ignore */ /* webpackIgnore: true */ name)) as Module;
  } catch (error) {
    return missingPackage(name, purpose, error, install);
  }
}
