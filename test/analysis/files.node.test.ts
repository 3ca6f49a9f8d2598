// Analyses over files, and `nearfield hist`. NEARFIELD_EVENTS names a folder of real events with expected histograms.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode as decodePng } from "fast-png";
import { analysis } from "nearfield/analysis";
import { loadAll, openTable, save } from "nearfield/formats";
import { describe, expect, test } from "vitest";
import { withAllQueries } from "../../examples/adl.mjs";
import { cpus, devices } from "../support/devices.ts";
import { inProject } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { cellsOf } from "./tables.ts";

const SAMPLE = inProject("samples/events.parquet");
const device = cpus.at(-1) ?? devices[0];

async function valuesIn(path, name) {
  const values = [];
  for await (const { columns } of (await openTable(path)).read([name])) values.push(...columns[name].content);
  return values;
}

test("only the columns that results depend on are read", async () => {
  const table = await openTable(SAMPLE);
  const asked = [];
  const read = (names, options) => {
    asked.push(...names);
    return table.read(names, options);
  };
  const chain = analysis()
    .define("unused", "sum(Electron).mass")
    .filter("Muon.length > 1")
    .sum("pt", "(Jet[0] + Jet[1]).pt");
  await chain.run({ ...table, read }, { device });
  expect(asked).toEqual(["Jet_pt", "Jet_phi", "Muon_charge"]);
});

test("paths, bytes and open tables add up, and progress counts their events", async () => {
  const reports = [];
  const events = [SAMPLE, readFileSync(SAMPLE), await openTable(SAMPLE)];
  const result = await analysis()
    .sum("hard", "Jet_pt > 40")
    .run(events, { device, onProgress: (each) => reports.push(each) });
  const hard = (await valuesIn(SAMPLE, "Jet_pt")).filter((pt) => pt > 40).length;
  expect([result.events, result.sums.hard, reports.at(-1)]).toEqual([
    12_000,
    3 * hard,
    { done: 12_000, total: 12_000 },
  ]);
});

describe("nearfield hist", () => {
  function histIn(files) {
    const { run, at } = workspace(files);
    return { at, run: (...args) => run("hist", ...args, "--device", "wasm") };
  }

  test("draws a histogram, and writes it in every format", async () => {
    const { run, at } = histIn();
    const outputs = ["h.json", "h.csv", "h.svg", "h.png"].flatMap((name) => ["-o", name]);
    const { stdout, stderr } = run(
      SAMPLE,
      "Jet_pt",
      "--bins",
      "4",
      "--range",
      "16,80",
      "--where",
      "Jet_pt > 20",
      "--log-y",
      "--title",
      "<b>&",
      ...outputs,
    );
    expect(stdout, stderr).toMatch(/█.*Jet_pt.*4000 events in 1 file/s);
    const expected = new Array(6).fill(0);
    for (const pt of await valuesIn(SAMPLE, "Jet_pt"))
      if (pt > 20) expected[Math.min(5, Math.floor(pt / 16))]++;
    expect(JSON.parse(readFileSync(at("h.json"), "utf8")).storage).toEqual({ type: "int", values: expected });
    expect(readFileSync(at("h.csv"), "utf8")).toContain(`16,32,${expected[1]}`);
    expect(readFileSync(at("h.svg"), "utf8")).toContain(">&#60;b&#62;&#38;</text>");
    expect(decodePng(readFileSync(at("h.png"))).width).toBeGreaterThan(400);
  });

  test("reads CSV, with definitions, conditions, weights, certified blocks and a range of its own", () => {
    const { run } = histIn({
      "a.csv": "run,luminosityBlock,E (GeV),w\n1,1,2,0.5\n1,2,3,2\n1,2,5,4\n1,9,3,8\n1,1,4,16\n",
      "golden.json": '{ "1": [[1, 2]] }',
    });
    const flags = [
      "--define",
      "e = 'E (GeV)'",
      "--where",
      "e < 5",
      "--where",
      "w < 9",
      "--weight",
      "w",
      "--lumi-mask",
      "golden.json",
      "--json",
    ];
    const { events, histogram } = JSON.parse(run("a.csv", "E (GeV)", ...flags).stdout);
    expect([events, histogram.axes[0].lower, histogram.storage.values]).toEqual([5, 2, [0, 0.5, 2, 0]]);
  });

  test("takes arrays as columns, and writes arrays", async () => {
    const { run, at } = histIn();
    await save(at("a.npy"), { data: Float32Array.of(0, 1, 1, 5), shape: [2, 2] });
    expect(run("a.npy", "x", "--edges", "0,1,3", "-o", "h.zarr").stderr).toBe("");
    expect(run("h.zarr/values", "10 * x", "--edges", "0,15,25,35", "-o", "h.npz").stderr).toBe("");
    const { values, edges } = (await loadAll(at("h.npz"))).arrays;
    expect([[...values.data], [...edges.data]]).toEqual([
      [1, 1, 0],
      [0, 15, 25, 35],
    ]);
  });

  test("says how many entries had no value", () => {
    const { run } = histIn();
    const counts = JSON.parse(run(SAMPLE, "nMuon", "--json").stdout).histogram.storage.values;
    expect(run(SAMPLE, "Muon_pt[1]", "--y", "MET_pt").stdout).toContain(
      `${counts[1] + counts[2]} with no value`,
    );
  });

  test.each([
    [[SAMPLE, "cut.parquet", SAMPLE, "Jet_pt"], /cut\.parquet: /],
    [[SAMPLE, "a.csv", "Jet_pt"], /a\.csv: Unknown column "Jet_pt"/],
    [[SAMPLE, "Jet_pt + Muon_pt"], /Jet and Muon/],
    [[SAMPLE, "a.csv"], /then a formula/],
    [["a.csv", "x", "-o", "a.csv"], /a\.csv is an input/],
    [["a.csv", "x", "-o", "h.pdf"], /format of h\.pdf/],
    [["a.csv", "x", "--range", "2,1"], /low below high/],
  ])("a mistake is one line, and writes nothing: %#", (args, message) => {
    const { run, at } = histIn({
      "cut.parquet": readFileSync(SAMPLE).subarray(0, 100_000),
      "a.csv": "x\n1\n",
    });
    const { status, stderr } = run(...args, "-o", "h.json");
    expect(stderr).toMatch(message);
    expect([status, stderr.trim().split("\n").length, existsSync(at("h.json"))]).toEqual([2, 1, false]);
  });
});

const folder = process.env.NEARFIELD_EVENTS;

describe.skipIf(!folder).each(devices)("real events on $name", (device) => {
  const withDimuon = (chain) =>
    chain
      .filter("Muon.length == 2 && Muon[0].charge != Muon[1].charge")
      .histogram("dimuon_mass", "(Muon[0] + Muon[1]).mass", { bins: 120, range: [0, 120] });
  const everything = (chain) => withDimuon(withAllQueries(chain));
  const ttbar = analysis().define("Jet.btag", "Jet.btagCSVV2");
  const hzz = analysis().define("Muon.charge", "Muon.Charge").define("Electron.charge", "Electron.Charge");

  test.each(
    [
      ["singlemu2012.parquet", everything(analysis())],
      ["doublemu2012.arrow", withDimuon(analysis())],
      ["doublemu2012.rntuple.root", withDimuon(analysis())],
      ...["root", "parquet", "arrow"].map((format) => [
        `ttbar2015.${format}`,
        everything(ttbar),
        withAllQueries(ttbar.weight("genWeight")),
      ]),
      ["hzz.root", everything(hzz), withAllQueries(hzz.weight("EventWeight"))],
    ]
      // A software GPU takes long to compile these, so it gets the first few.
      .slice(0, device.info.software ? 3 : undefined)
      .map(([file, plain, weighted]) => ({ file, plain, weighted })),
  )("$file", async ({ file, plain, weighted }) => {
    const expected = JSON.parse(readFileSync(join(folder, "expected", `${file.split(".")[0]}.json`), "utf8"));
    const [counts, sums] = await Promise.all(
      [plain, weighted].map((chain) => chain?.run(join(folder, file), { device })),
    );
    for (const [name, { storage }] of Object.entries(expected)) {
      if (storage.type === "int") expect(cellsOf(counts.histograms[name]), name).toEqual(storage.values);
      else {
        const found = sums.histograms[name.replace("_weighted", "")].toJSON().storage;
        for (const part of ["values", "variances"]) {
          const size = Math.max(...storage[part].map(Math.abs));
          expect(
            Math.max(...storage[part].map((value, cell) => Math.abs(value - found[part][cell]))),
            name,
          ).toBeLessThanOrEqual(1e-12 * size);
        }
      }
    }
  });
});

describe("lists with a counter each, as uproot writes them", () => {
  // Simulated jets: pt is [50, 20, 35], [], [80, 45] and eta is [0.5, 1, 2.5], [], [-1, 1.5].
  const path = inProject("test/analysis/fixtures/own-counters.root");

  test("make one collection", async () => {
    const chain = analysis()
      .sum("pt", "Jet.filter(j => j.pt > 30 && j.eta < 2).pt")
      .sum("both", "Jet_pt * Jet_eta")
      .sum("n", "nJet");
    expect((await chain.run(path, { device })).sums).toEqual({ pt: 175, both: 120, n: 5 });
  });

  test("are refused if their lengths differ in any event", async () => {
    const table = await openTable(path);
    async function* read(names, options) {
      for await (const batch of table.read(names, options)) {
        const Jet_eta = { ...batch.columns.Jet_eta, offsets: Int32Array.of(0, 2, 3, 5) };
        yield { ...batch, columns: { ...batch.columns, Jet_eta } };
      }
    }
    const uneven = Object.create(table, { read: { value: read } });
    await expect(analysis().sum("s", "Jet.pt * Jet.eta").run(uneven, { device })).rejects.toThrow(
      /Cannot combine/,
    );
  });
});
