import { array, map } from "nearfield";
import { stencil } from "nearfield/stencil";
import type { Page } from "../session.ts";
import { type Code, code } from "../ui/code.ts";
import { button, Controls, powersOfTwo, range } from "../ui/controls.ts";
import { div, el, likesMotion } from "../ui/dom.ts";
import { formatCount, plural } from "../ui/format.ts";
import { type Spot, touchable } from "../ui/gestures.ts";
import { PRESETS, type Preset } from "./heat-presets.ts";

const ASPECT = 1.6;
/** On a slow device, more strokes than this in a frame are joined up. */
const MOST_STROKES = 6;
// A stroke moves T toward `ink` near the line that goes `dx, dy` from `x0, y0`.
const ALONG = "clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-9), 0, 1)";
const STROKE = `T + (ink - T) * max(0, 1 - ((x - x0 - dx * ${ALONG}) ** 2 + (y - y0 - dy * ${ALONG}) ** 2) / r ** 2)`;

const settings = {
  preset: "Heat" as keyof typeof PRESETS,
  ...PRESETS.Heat.settings,
  k: 0.2,
  width: 512,
  brush: 0.04,
  running: likesMotion(),
  wandering: likesMotion(),
  restarts: 0,
};

/** Where a brush goes by itself, until the visitor takes it. */
const wander = (frame: number): Spot => ({
  x: 0.5 + 0.38 * Math.sin(frame / 37),
  y: 0.5 + 0.34 * Math.sin(frame / 23),
});

export const page: Page = {
  title: "Paint heat",
  summary:
    "Draw on a live field, then rewrite the formula that steps it. Each edit compiles to a new kernel.",

  start(session) {
    const { device, ui } = session;
    const canvas = el("canvas");
    const strokes: [from: Spot, to: Spot][] = [];
    let frame = 0;
    const drag = (from: Spot, to: Spot): void => {
      const joined = strokes.length >= MOST_STROKES ? strokes.pop() : undefined;
      strokes.push([joined?.[0] ?? from, to]);
      settings.wandering = false;
      session.refresh();
    };
    ui.view.append(
      touchable({ label: "The field", drag, tap: (at) => drag(at, at), carriesCursor: true }, canvas),
    );
    ui.hint.append("Drag to paint. Or: arrows paint, and Shift + arrows move the brush.");

    const controls = new Controls(settings);
    ui.controls.append(
      div(
        "row",
        controls.toggle("Running", "running"),
        button("Restart", () => settings.restarts++),
      ),
      controls.choice("Equation", "preset", ["Heat", "Ripples", "Coral", "Spirals"], () =>
        Object.assign(settings, PRESETS[settings.preset].settings),
      ),
      controls.text("Next T", "T"),
      controls.text("Next U", "U", { placeholder: "A second field, if you want one" }),
      div(
        "row",
        controls.slider("k", "k", range(0, 0.25, 0.01)),
        controls.slider("Brush", "brush", range(0.01, 0.15, 0.01)),
        controls.slider("Steps a frame", "steps", powersOfTwo(1, 256)),
        controls.slider("Width", "width", powersOfTwo(128, 2048)),
      ),
    );

    const startFields = session.stage(async (keep, { start }: Preset, width: number, _restarts: number) => {
      const height = width / ASPECT;
      const axis = (n: number) => Float32Array.from({ length: n }, (_, i) => (i + 0.5 - n / 2) / height);
      const x = keep(await array(axis(width), { device }));
      const y = keep(await array({ data: axis(height), shape: [height, 1] }, { device }));
      return { x, y, T: keep(await map({ x, y }, start.T)), U: keep(await map({ x, y }, start.U)) };
    });
    type Fields = Awaited<ReturnType<typeof startFields>>;
    // A half-typed formula can blow the fields up, and the next one should not inherit that.
    const tame = session.stage(async (_, { T, U }: Fields, ..._formulas: string[]) => {
      for (const u of [T, U]) await map({ u }, "abs(u) < 10 ? u : 0", { out: u });
    });

    return async () => {
      const { k, steps, width, running, brush } = settings;
      const preset: Preset = PRESETS[settings.preset];
      const update: Record<string, string> = settings.U
        ? { T: settings.T, U: settings.U }
        : { T: settings.T };
      const held = await startFields(preset, width, settings.restarts);
      await tame(held, settings.T, settings.U);

      const { x, y, T, U } = held;
      if (settings.wandering && running && preset.fades) strokes.push([wander(frame), wander(++frame)]);
      for (const [from, to] of strokes.splice(0)) {
        const line = {
          x0: ASPECT * (from.x - 0.5),
          y0: from.y - 0.5,
          dx: ASPECT * (to.x - from.x),
          dy: to.y - from.y,
        };
        await map({ x, y, T }, STROKE, { params: { ...line, r: brush, ink: preset.ink }, out: T });
      }
      await session.draw(canvas, T, preset.colors);

      // Taking no steps still checks the formulas.
      const fields: Record<string, typeof T> = settings.U ? { T, U } : { T };
      const step = () =>
        stencil(fields, {
          update,
          params: { k },
          steps: running ? steps : 0,
          flushBelow: 1e-30,
          out: fields,
        });
      await (running
        ? session.timed({ count: T.size * steps, unit: "cells", what: `for ${plural(steps, "step")}` }, step)
        : step());

      ui.showFacts({
        Grid: T.shape.toReversed().join(" × "),
        Cells: formatCount(T.size),
        Drawn: session.drawsOnGpu ? "On the GPU, with no read-back" : "From ordinary memory",
      });
      ui.showCode(snippet(device.name, preset));
      return running ? "again" : undefined;
    };
  },
};

function snippet(device: string, { start, colors }: Preset): Code {
  const { width, T, U, k, steps } = settings;
  const ifU = (lines: Code): Code => (U ? lines : code``);
  return code`import { map } from "nearfield";
import { drawField } from "nearfield/plot";
import { stencil } from "nearfield/stencil";

const [device, width, height] = [${device}, ${width}, ${width / ASPECT}];
const axis = (n) => Float32Array.from({ length: n }, (_, i) => (i + 0.5 - n / 2) / height);
const cells = { x: axis(width), y: { data: axis(height), shape: [height, 1] } };
const fields = {
  T: await map(cells, ${start.T}, { device }),${ifU(code`
  U: await map(cells, ${start.U}, { device }),`)}
};
const update = {
  T: ${T},${ifU(code`
  U: ${U},`)}
};

const canvas = document.body.appendChild(document.createElement("canvas"));
while (canvas.isConnected) {
  await drawField(canvas, fields.T, ${colors});
  await stencil(fields, { update, params: { k: ${k} }, steps: ${steps}, flushBelow: 1e-30, out: fields });
  await new Promise(requestAnimationFrame);
}`;
}
