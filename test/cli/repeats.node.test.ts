// Flags that are given twice.
import { expect, test, vi } from "vitest";
import { createProgram } from "../../dist/cli/program.js";
import { workspace } from "../support/workspace.ts";

const withSubcommands = (command) => [command, ...command.commands.flatMap(withSubcommands)];

function saidBy(parse) {
  const notes = vi.spyOn(console, "error").mockImplementation(() => undefined);
  try {
    parse();
    return notes.mock.calls.join();
  } catch (error) {
    return error.message;
  } finally {
    notes.mockRestore();
  }
}

test("no flag of any command loses a value in silence", () => {
  for (const command of withSubcommands(createProgram())) {
    command.exitOverride();
    for (const option of command.options.filter(({ required }) => required)) {
      const [first, second] = option.argChoices ?? ["1", "2"];
      if (option.argChoices?.length === 1) continue;
      const parse = () => command.parseOptions([option.long, first, option.long, second]);
      if (option.description.includes("repeated")) {
        parse();
        expect(command.opts()[option.attributeName()]).toEqual([first, second]);
      } else expect(saidBy(parse), `${command.name()} ${option.long}`).toMatch(`${option.long} ${first}`);
    }
  }
});

test("weights multiply, a later setting overrides with a note, and a second formula is refused", () => {
  const { json, run } = workspace({ "events.csv": "x,a,b\n0.5,2,3\n0.5,2,5\n1.5,2,7\n1.5,2,11\n" });
  const hist = ["hist", "events.csv", "x", "--bins", "2", "--range", "0,2"];
  const { histogram } = json(...hist, "--bins", "2", "--weight", "a - 1 + 1", "--weight", "b");
  expect(histogram.storage.values).toEqual([0, 16, 36, 0]);
  expect(run(...hist, "--bins=3")).toMatchObject({
    status: 0,
    stderr: "note: --bins 3 overrides --bins 2.\n",
  });
  expect(run(...hist, "--y", "a", "--y", "b")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--y a.*--y b/),
  });
});
