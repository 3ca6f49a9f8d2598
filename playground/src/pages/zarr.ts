import { array, max, mean, min, type NDArray } from "nearfield";
import * as zarr from "nearfield/zarr";
import type { Page } from "../session.ts";
import { code } from "../ui/code.ts";
import { button, Controls } from "../ui/controls.ts";
import { div, el, setProperties } from "../ui/dom.ts";
import { formatBytes, formatCount, formatNumber, formatShape, plural } from "../ui/format.ts";
import { clamp } from "../ui/gestures.ts";
import { colorsFor, Legend } from "../ui/legend.ts";
import { chunkMap, gridOf } from "./zarr-chunks.ts";

const SAMPLE = "samples/simulated.zarr/rain";
const EXAMPLES = {
  "A region": "6, 42:126, 170:350",
  "A month": "0",
  "One place": ":, 64, 268",
  "Month by latitude": ":, :, 262",
};
/** A slip of the keyboard should not download a whole archive. */
const MOST = { chunks: 2000, values: 2 ** 24, requestsListed: 200 };

const settings = { url: SAMPLE, suitedTo: SAMPLE, selection: EXAMPLES["A region"] };

/** The corner of the first plane. */
function firstSelection({ shape }: zarr.ZarrArray): string {
  return shape
    .map((extent, axis) => (axis < shape.length - 2 ? "0" : extent > 1024 ? ":1024" : ":"))
    .join(", ");
}

function chunksOf(view: zarr.ZarrView): number[][] {
  if (view.size === 0) throw new Error(`The selection is empty: its shape is ${formatShape(view.shape)}.`);
  if (view.size > MOST.values)
    throw new Error(
      `The selection has ${formatCount(view.size)} values. This page takes ${formatCount(MOST.values)}.`,
    );
  const touched: number[][] = [];
  for (const chunk of view.touchedChunks())
    if (touched.push(chunk) > MOST.chunks)
      throw new Error(`The selection touches more than ${formatCount(MOST.chunks)} chunks. Narrow it.`);
  return touched;
}

async function summarise(values: NDArray): Promise<string> {
  const numbers: string[] = [];
  for (const reduce of [min, mean, max]) {
    using result = await reduce(values, { skipNaN: true });
    numbers.push(formatNumber(await result.item()));
  }
  return numbers.join(" · ");
}

function listing(title: string, lines: readonly string[]): HTMLElement {
  return el("details", {}, el("summary", {}, title), el("pre", { tabIndex: 0 }, lines.join("\n")));
}

export const page: Page = {
  title: "Slice a Zarr array",
  summary: "A selection is a lazy view. Reading it fetches only the chunks that it touches.",

  start(session) {
    const { device, ui } = session;
    const canvas = el("canvas", { role: "img", ariaLabel: "The selected values" });
    const [chunks, lists] = [div(""), div("listings")];
    const legend = new Legend(session);
    ui.view.append(div("picture", canvas), legend.element, chunks);
    ui.hint.append(
      "The lit chunks were fetched. A server elsewhere must allow this page to read from it (CORS).",
    );

    const controls = new Controls(settings);
    const examples = Object.entries(EXAMPLES).map(([name, selection]) =>
      button(name, () => Object.assign(settings, { url: SAMPLE, suitedTo: SAMPLE, selection })),
    );
    ui.controls.append(
      controls.text("URL of an array", "url", { eager: false, placeholder: "https://…/store.zarr/array" }),
      controls.text("Selection, as in NumPy", "selection", { placeholder: "All of it" }),
      div("control", el("span", {}, "From the simulated sample"), div("buttons", ...examples)),
      lists,
    );

    let requests: string[] = [];
    const logged = async (url: string, init: RequestInit): Promise<Response> => {
      const [log, response] = [requests, await fetch(url, init)];
      const part = new Headers(init.headers).get("range") ?? "";
      log.push(`${response.status} ${new URL(url).pathname.replace(/.*\.zarr\//, "")} ${part}`.trim());
      return response;
    };

    const open = session.stage(async (_, url: string) => {
      if (!url) throw new Error("Enter the URL of an array, or choose a selection from the sample.");
      const source = await zarr.open(url, { fetch: logged, retries: 1, signal: session.signal });
      if (settings.suitedTo !== url)
        Object.assign(settings, { suitedTo: url, selection: firstSelection(source) });
      return source;
    });

    return async () => {
      const { signal } = session;
      const { url } = settings;
      const source = await open(url);
      const selection = settings.selection || "...";
      const view = source.view(selection);
      const touched = chunksOf(view);

      const before = source.stats.bytesRead;
      requests = [];
      const fetched = await session.timed(
        { count: 4 * view.size, unit: "B", what: "to fetch and decode" },
        () => view.decoded({ dtype: "float32" }).read({ signal }),
      );
      using values = await array(fetched, { device });
      const sides = values.shape.filter((extent) => extent > 1);
      const [height, width] = [sides.at(-2) ?? 1, sides.at(-1) ?? 1];
      // The first plane, thinned to what a screen can show.
      const shown = `0, ::${Math.ceil(height / 2048)}, ::${Math.ceil(width / 2048)}`;
      using planes = values.reshape([-1, height, width]);
      using plane = await planes.view(shown).copy();
      const colors = colorsFor(fetched.data, "viridis");
      await Promise.all([session.draw(canvas, plane, colors), legend.show(colors)]);
      setProperties(canvas, { aspect: clamp(width / height, 0.25, 6) });

      chunks.replaceChildren(chunkMap(source, touched));
      const attributes = Object.entries(source.attributes).map(
        ([name, value]) =>
          `${name}: ${JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each))}`,
      );
      lists.replaceChildren(
        listing(plural(requests.length, "request"), requests.slice(0, MOST.requestsListed).sort()),
        listing(plural(attributes.length, "attribute"), attributes),
      );
      const total = gridOf(source).reduce((product, count) => product * count, 1);
      ui.showFacts(
        {
          [url === SAMPLE ? "Simulated array" : "Array"]: `${formatShape(source.shape)} ${source.dataType}`,
          Selected: formatShape(view.shape),
          "Chunks fetched": `${formatCount(touched.length)} of ${formatCount(total)}, ${formatBytes(source.stats.bytesRead - before)}`,
          "Least · mean · greatest": await summarise(values),
        },
        sides.length > 2 ? ["The picture is the selection's first plane."] : [],
      );
      ui.showCode(code`import { array, mean } from "nearfield";
import { drawField } from "nearfield/plot";
import * as zarr from "nearfield/zarr";

const source = await zarr.open(${new URL(url, location.href).href});
const view = source.view(${selection}); // lazy: nothing is fetched yet
console.log([...view.touchedChunks()]);

const values = await array(view.decoded({ dtype: "float32" }), { device: ${device.name} });
console.log(await (await mean(values, { skipNaN: true })).item(), source.stats);

const plane = await values.reshape(${[-1, height, width]}).view(${shown}).copy();
await drawField(document.body.appendChild(document.createElement("canvas")), plane, ${colors});`);
      return undefined;
    };
  },
};
