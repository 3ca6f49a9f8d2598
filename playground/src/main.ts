// The frame around the pages: their links, the device switch, and the count of memory.
import "./dispose.ts";
import { memoryUsage } from "nearfield";
import { type Machine, openMachine } from "./machine.ts";
import { Session } from "./session.ts";
import { el, find, setText } from "./ui/dom.ts";
import { formatBytes, messageOf, plural } from "./ui/format.ts";

/** Each is loaded when it is first shown, with only the families that it calls. */
const PAGES = {
  Heat: () => import("./pages/heat.ts"),
  Globe: () => import("./pages/globe.ts"),
  Points: () => import("./pages/points.ts"),
  Events: () => import("./pages/events.ts"),
  Zarr: () => import("./pages/zarr.ts"),
  Benchmark: () => import("./pages/benchmark.ts"),
};
const links = Object.keys(PAGES).map((name) => el("a", { href: `#${name.toLowerCase()}` }, name));

let machine: Machine | undefined;
let session: Session | undefined;

const chosenLink = (): HTMLAnchorElement => links.find(({ hash }) => hash === location.hash) ?? links[0];
const chosenDevice = (): string => find<HTMLInputElement>("#devices :checked").value;

const showFault = (error: unknown): void => setText(find("#fault"), messageOf(error));

async function showPage(): Promise<void> {
  const link = chosenLink();
  for (const each of links) each.ariaCurrent = each === link ? "page" : null;
  const { page } = await PAGES[link.text as keyof typeof PAGES]();
  if (link !== chosenLink()) return;
  document.title = `${page.title} · nearfield`;
  setText(find("h1"), page.title);
  setText(find("#summary"), page.summary);
  session?.close();
  find("#page").className = link.hash.slice(1);
  session = machine && new Session(page, machine, find("#page"));
}

async function switchDevice(): Promise<void> {
  const name = chosenDevice();
  showFault("");
  try {
    const opened = await openMachine(name === "webgpu" ? name : "wasm");
    if (name !== chosenDevice()) return;
    machine = opened;
    const { description, threads } = machine.device.info;
    setText(find("#device-info"), threads ? `${description}, ${plural(threads, "thread")}` : description);
    setText(find("#device-notes"), machine.notes.join(" "));
    await showPage();
  } catch (error) {
    showFault(error);
    find<HTMLInputElement>(`#devices [value=${machine?.device.name ?? "wasm"}]`).checked = true;
  }
}

function showMemory(): void {
  if (!machine || document.hidden) return;
  const { device } = machine;
  setText(find("#memory"), `${formatBytes(memoryUsage(device).liveBytes)} of arrays on ${device.name}`);
}

find("nav").append(...links);
find("#devices").addEventListener("change", switchDevice);
addEventListener("hashchange", () => showPage().catch(showFault));
// A file dropped beside its target would otherwise replace the playground.
for (const type of ["dragover", "drop"] as const)
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
setInterval(showMemory, 250);
switchDevice();
