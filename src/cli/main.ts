#!/usr/bin/env node
import { inspect } from "node:util";
import { CommanderError } from "commander";
import { NearfieldError } from "../core/errors.ts";
import { withoutSecretsOf } from "../core/secrets.ts";
import { createProgram } from "./program.ts";
import { restartIfCramped } from "./restart.ts";
import { complain } from "./terminal.ts";

const [FAILURE, MISTAKE] = [1, 2];

restartIfCramped();

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : MISTAKE;
  else if (error instanceof NearfieldError) {
    complain(error.message);
    process.exitCode = error.code === "DEVICE_FAILED" ? FAILURE : MISTAKE;
  } else {
    console.error(withoutSecretsOf(process.argv, inspect(error)));
    process.exitCode = FAILURE;
  }
}
