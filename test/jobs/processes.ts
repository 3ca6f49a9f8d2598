// Commands that run while a test looks on, and a job that lasts long enough to be disturbed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as zarr from "nearfield/zarr";
import { expect, onTestFinished } from "vitest";
import { inProject } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { filesOf, noise } from "./support.ts";

export const FIELD = noise([256, 256]);
export const STEPPING = ["--steps", "24", "--dt", "0.2", "--boundary", "periodic,fixed", "--chunks", "32"];
export const DIFFUSE = ["diffuse", "in.zarr", ...STEPPING, "--memory", "70KiB", "-o", "out.zarr"];

export async function until(isSo) {
  for (const end = Date.now() + 90_000; !(await isSo()); await sleep(5))
    if (Date.now() > end) throw new Error(`Never true: ${isSo}`);
}

/** `wrapper` is a command that runs the rest. */
export function start(args, { cwd, env = {}, wrapper = [] } = {}) {
  const [program, ...rest] = [...wrapper, process.execPath, inProject("dist/cli/main.js"), ...args];
  const child = spawn(program, rest, { cwd, env: { ...process.env, NEARFIELD_DEVICE: "wasm", ...env } });
  const seen = { stdout: "", stderr: "" };
  for (const name of Object.keys(seen))
    child[name].on("data", (text) => {
      seen[name] += text;
    });
  const began = Date.now();
  const ended = once(child, "close").then(([status]) => ({
    ...seen,
    status,
    seconds: (Date.now() - began) / 1000,
  }));
  const stop = (signal = "SIGKILL") => {
    child.kill(signal);
    return ended;
  };
  onTestFinished(() => stop());
  return { seen, ended, stop, signal: (name) => child.kill(name) };
}

export async function succeeds({ ended }) {
  const result = await ended;
  expect(result.status, result.stderr).toBe(0);
  return result;
}

let undisturbed: Record<string, string> | undefined;

/** A folder with `in.zarr`. `expectRight` holds `out.zarr` to the command's answer in memory, file by file. */
export async function scene() {
  const space = workspace();
  await zarr.save(space.at("in.zarr"), FIELD, { chunks: [32, 32] });
  const input = filesOf(space.at("in.zarr"));
  const launch = (args, options) => start(args, { cwd: space.folder, ...options });
  if (!undisturbed) {
    await succeeds(launch(["diffuse", "in.zarr", ...STEPPING, "-o", "memory.zarr"]));
    undisturbed = filesOf(space.at("memory.zarr"));
  }
  const work = space.at("out.zarr/.nearfield-job");
  const isDone = (stage, task) =>
    existsSync(work) && readdirSync(work).some((run) => existsSync(join(work, run, `done/${stage}/${task}`)));
  return {
    ...space,
    launch,
    reaches: (stage, task) => until(() => isDone(stage, task)),
    expectRight() {
      expect(filesOf(space.at("out.zarr"))).toEqual(undisturbed);
      expect(filesOf(space.at("in.zarr"))).toEqual(input);
    },
    async expectUnfinished() {
      // Every reader of Zarr begins with one of these files.
      for (const name of ["zarr.json", ".zarray", ".zgroup"])
        expect(existsSync(space.at(`out.zarr/${name}`))).toBe(false);
      await expect(zarr.open(space.at("out.zarr"))).rejects.toThrow(/unfinished/);
    },
  };
}
