// What holds for the playground as a whole: hosting, phones, idling, the benchmark, and the code that it shows.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { interpolateInferno } from "d3-scale-chromatic";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { expectColor, folder, host, SITE, usePlayground } from "./visit.ts";

const visit = usePlayground();
const PAGES = ["heat", "globe", "points", "events", "zarr", "benchmark"];

test("on a phone, from a folder of a plain host, every page fits and works on one thread", async () => {
  const { url, requested } = await host(folder(SITE));
  const phone = {
    viewport: { width: 340, height: 700 },
    isMobile: true,
    hasTouch: true,
    colorScheme: "dark",
  };
  const visitor = await visit("heat", { url, ...phone });
  const { page } = visitor;
  expect(await visitor.text("#device-info")).toMatch(/ 1 thread$/);
  expect(await visitor.text("#device-notes")).toContain("not cross-origin isolated");

  const { x, y, width, height } = await page.locator(".touchable").boundingBox();
  const screen = await page.context().newCDPSession(page);
  for (const [type, ...shares] of [
    ["touchStart", 0.95],
    ["touchMove", 0.5],
    ["touchMove", 0.05],
    ["touchEnd"],
  ]) {
    const touchPoints = shares.map((share) => ({ x: x + 0.1 * width, y: y + share * height }));
    await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  await visitor.settled();
  expect(await page.evaluate(() => scrollY)).toBe(0);
  expectColor((await visitor.look(".touchable"))(0.1, 0.3), interpolateInferno(1));

  for (const name of PAGES.toReversed()) {
    await visitor.open(name);
    expect([name, await visitor.text("#error"), await visitor.text(".source code")]).toEqual([
      name,
      "",
      expect.stringContaining('"wasm"'),
    ]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
  }
  expect(requested).not.toContain("outside");
});

test("it moves only while it may, and only as the browser gives it frames", async () => {
  const visitor = await visit("heat");
  const { page } = visitor;
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  const framesIn = async (milliseconds) => {
    const before = await visitor.counts();
    await page.waitForTimeout(milliseconds);
    return (await visitor.counts()).requestAnimationFrame - before.requestAnimationFrame;
  };
  expect(await framesIn(200)).toBe(0);

  await page.emulateMedia({ reducedMotion: "no-preference" });
  await page.reload();
  await expect.poll(() => framesIn(100)).toBeGreaterThan(0);
  // A hidden tab is given no frames.
  await page.evaluate(() =>
    new Promise((resolve) => Object.assign(window, { requestAnimationFrame: resolve })).then(() => {}),
  );
  const picture = () => page.$eval(".view canvas", (canvas) => canvas.toDataURL());
  const frozen = await picture();
  await page.waitForTimeout(200);
  expect((await picture()) === frozen).toBe(true);
});

test("Tab reaches every control in order, and a missing GPU is reported", async () => {
  const visitor = await visit("heat", { before: () => void delete Navigator.prototype.gpu });
  const { page } = visitor;
  const reached = [];
  for (let stop = 0; stop < 18; stop++) {
    await page.keyboard.press("Tab");
    reached.push(
      await page.$eval(":focus", (each) => each.ariaLabel ?? (each.closest("label") ?? each).textContent),
    );
  }
  expect(reached.join("; ")).toBe(
    "Globe; Points; Events; Zarr; Benchmark; CPU wasm; The field; Running; Restart; Heat; Next T; Next U; k; Brush; Steps a frame; Width; Copy code; Code",
  );

  await page.click("#devices [value=webgpu]");
  await expect.poll(() => visitor.text("#fault")).toContain("The webgpu device is unavailable");
  expect(await page.isChecked("#devices [value=wasm]")).toBe(true);
});

test("the benchmark times both devices, stops when told, and copies its table", async () => {
  const visitor = await visit("benchmark", { permissions: ["clipboard-read", "clipboard-write"] });
  const { page } = visitor;
  const press = (name) => page.getByRole("button", { name }).press("Enter");
  await page.getByLabel("jagged").press("Space");
  // The page's part is to end its worker. When the browser reports it gone is not in the page's hands.
  await page.evaluate(() => {
    const { terminate } = Worker.prototype;
    globalThis.terminated = 0;
    Worker.prototype.terminate = function () {
      globalThis.terminated++;
      terminate.call(this);
    };
  });
  for (const [earlier, device] of ["wasm", "webgpu"].entries()) {
    await visitor.switchTo(device);
    await press(/only/);
    await page.waitForSelector(`td:text-is("${device}")`);
    await visitor.expectRate("B");
    await press("Stop");
    await expect.poll(() => page.getByText("Stopped before the end.").count()).toBe(earlier + 1);
    expect(await page.evaluate(() => globalThis.terminated)).toBe(earlier + 1);
  }
  // This browser lacks the flags for a canvas.
  expect(await visitor.text("#device-notes")).toContain("pictures are read back");
  expect(await page.getByLabel("jagged").isChecked()).toBe(true);
  await press("Copy table");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toMatch(/^\*\*jagged on wasm: WebAssembly.*\*\*\n\n\| Case \| By \|/);
  for (const device of ["wasm", "webgpu"])
    expect(copied).toMatch(new RegExp(`\\| copy \\| ${device} \\| [\\d.]+ [mµ]?s \\|.* 100% \\|`));
  expect(copied).toContain("no guide to a real GPU");
});

test("the code on each page runs in a new app, and gives the page's answer", async () => {
  const visitor = await visit("heat");
  const { page } = visitor;
  mkdirSync(".cache", { recursive: true });
  const root = resolve(mkdtempSync(".cache/pasted-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const pictures = (on) =>
    on.$$eval("canvas:not(.veil, .legend *)", (all) => all.map((each) => each.toDataURL()).sort());
  const shown = {};
  for (const name of PAGES) {
    await visitor.open(name);
    // With this formula the field stands still, to be compared.
    if (name === "heat") await visitor.type("Next T", "T");
    if (name === "globe") await visitor.press("[aria-label=nside]", "Home", "Shift+Tab", "ArrowLeft");
    if (name === "events") await visitor.type("Cut", "MET.pt > 20");
    if (name === "benchmark") await visitor.press("[name=family]", "ArrowLeft");
    shown[name] = { facts: await visitor.facts(), pictures: await pictures(page) };
    writeFileSync(`${root}/${name}.js`, await visitor.text(".source code"));
    writeFileSync(
      `${root}/${name}.html`,
      `<link rel="icon" href="data:,"><body><script type="module" src="${name}.js"></script>`,
    );
  }
  const input = PAGES.map((name) => `${root}/${name}.html`);
  await build({
    root,
    base: "./",
    logLevel: "error",
    configFile: false,
    build: { minify: false, rolldownOptions: { input } },
  });

  const { url } = await host(folder(`${root}/dist`));
  const logs = [];
  await page.exposeFunction("keep", (line) => logs.push(line));
  await page.addInitScript(() => Object.assign(console, { log: (...parts) => window.keep(parts.join(" ")) }));
  const paste = (name) => page.goto(`${url}${name}.html`);
  for (const name of ["heat", "globe", "zarr"]) {
    await paste(name);
    await expect
      .poll(async () => String(await pictures(page)) === String(shown[name].pictures), { message: name })
      .toBe(true);
  }
  const { points, events } = shown;
  const printed = {
    points: `${points.facts["Picked row"]},${points.facts["Nearest rows"].replaceAll(" ", "")}`,
    events: `${events.facts.Passed.split(" ")[0].replace(",", "")} events passed`,
    benchmark: "GB/s",
  };
  for (const [name, text] of Object.entries(printed)) {
    await paste(name);
    await expect.poll(() => logs.join("\n")).toContain(text);
  }
});
