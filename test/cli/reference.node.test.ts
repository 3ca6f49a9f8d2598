// The manual's page, and the examples in the help, agree with the program.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { createProgram } from "../../dist/cli/program.js";
import { commandReference, commandsOf, epilogueOf, MARK, PAGE } from "../../scripts/command-reference.mjs";
import { inProject } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";

const page = readFileSync(PAGE, "utf8");

test("the reference is current (if not: npm run docs:cli)", () => {
  const unpadded = (text) => text.trim().replace(/ +/g, " ").replace(/-{3,}/g, "---");
  expect(unpadded(page.split(MARK)[1])).toBe(unpadded(commandReference()));
});

test.each(commandsOf(createProgram()))(
  "the examples of $name are commands that parse",
  async ({ name, command }) => {
    const { examples } = epilogueOf(command);
    expect(examples[0]).toMatch(/^nearfield /);
    for (const example of examples) {
      const program = createProgram();
      const called = [];
      for (const each of commandsOf(program)) each.command.action(() => called.push(each.name));
      const words = example.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
      await program.parseAsync(words.slice(1), { from: "user" });
      expect(called).toEqual([name]);
    }
  },
);

test.skipIf(process.platform === "win32")(
  "the page's examples run, and their JSON has the keys that it lists",
  () => {
    const { folder, at } = workspace();
    symlinkSync(inProject("samples"), at("samples"));
    const script = [...page.matchAll(/^```sh\n(.*?)^```/gms)].map((match) => match[1]).join("");
    const { status, stdout, stderr } = spawnSync(
      "sh",
      ["-ec", `nearfield() { "$NODE" "$MAIN" "$@" --json; }\n${script}`],
      {
        cwd: folder,
        env: {
          ...process.env,
          NEARFIELD_DEVICE: "",
          NODE: process.execPath,
          MAIN: inProject("dist/cli/main.js"),
        },
        encoding: "utf8",
      },
    );
    expect(status, stderr).toBe(0);
    const reports = stdout.split(/^(?=\{)/m).map((text) => JSON.parse(text));
    expect(reports).toHaveLength(script.match(/^nearfield /gm).length);
    const documented = page.slice(page.indexOf("With `--json`"), page.indexOf("## Diffusion"));
    for (const { outputs = [], ...report } of reports) {
      expect(Object.keys(report).filter((key) => !documented.includes(`\`${key}\``))).toEqual([]);
      expect(report.notes).toBeInstanceOf(Array);
      if (report.device) expect([report.device.threads > 0, report.seconds > 0]).toEqual([true, true]);
      for (const output of outputs) expect(statSync(at(output)).size).toBeGreaterThan(0);
    }
  },
);
