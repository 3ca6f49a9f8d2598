// Our side of the stencil benchmark: public calls, with `out` reused.
import { array, zeros } from "../arrays/create.ts";
import { map } from "../arrays/map.ts";
import type { NDArray } from "../arrays/ndarray.ts";
import { byteSize } from "../core/dtypes.ts";
import { sizeOf } from "../core/shapes.ts";
import type { HostArray } from "../core/source.ts";
import type { Device } from "../devices/device.ts";
import { diffuse } from "../stencil/diffuse.ts";
import { stencil } from "../stencil/formulas.ts";
import { plainStep2d } from "./plain-loops.ts";
import { RATE, type StencilCase, stencilCases } from "./stencil-cases.ts";
import { checkerFor, GRAY_SCOTT, inputsOf } from "./stencil-inputs.ts";
import { type Contender, sampler, type Timing, timeInTurn } from "./timing.ts";

/** Another implementation of a case, if it has one. */
export type Peer = (
  job: StencilCase,
  inputs: readonly HostArray[],
) => Promise<{ by: string; result: HostArray; sample: Contender["sample"] } | undefined>;

export async function* benchStencil(
  devices: readonly Device[],
  size: number,
  peers: readonly Peer[],
): AsyncGenerator<Timing[]> {
  for (const group of stencilCases(size)) {
    const [contenders, arrays] = [[] as Contender[], [] as NDArray[]];
    try {
      for (const job of group) {
        const able = devices.filter((device) => job.dtype === "float32" || device.info.float64);
        if (able.length === 0) continue;
        const inputs = inputsOf(job);
        const check = checkerFor(job, inputs);
        for (const peer of [...able.map((device) => ours(device, arrays)), ...peers, plainJavaScript]) {
          const entry = await peer(job, inputs);
          if (!entry) continue;
          check(entry.result, entry.by);
          const updates = sizeOf(job.shape) * job.steps;
          contenders.push({
            case: job.name,
            by: entry.by,
            sample: entry.sample,
            updates,
            bytes: updates * bytesPerCell(job),
          });
        }
      }
      yield await timeInTurn(contenders);
    } finally {
      for (const each of arrays) each.dispose();
    }
  }
}

/** Updated fields count twice and read-only ones once. */
function bytesPerCell({ kind, dtype }: StencilCase): number {
  return byteSize(dtype) * (kind === "gray-scott" ? 4 : 3) + (kind === "masked" ? 1 : 0);
}

function ours(device: Device, arrays: NDArray[]): Peer {
  return async (job, inputs) => {
    const keep = async (pending: Promise<NDArray>): Promise<NDArray> =>
      arrays[arrays.push(await pending) - 1];
    const fields = await Promise.all(inputs.map((input) => keep(array(input, { device }))));
    const outs = await Promise.all(
      fields
        .slice(0, job.kind === "gray-scott" ? 2 : 1)
        .map(({ shape, dtype }) => keep(zeros(shape, { dtype, device }))),
    );
    const call = callFor(job, fields, job.allocates ? [] : outs);
    const first = await keep(call());
    const timed = job.allocates ? async (): Promise<void> => (await call()).dispose() : call;
    return { by: device.name, result: await first.read(), sample: sampler(timed) };
  };
}

function callFor(
  { kind, steps, fuse }: StencilCase,
  fields: readonly NDArray[],
  [out, second]: readonly NDArray[],
): () => Promise<NDArray> {
  const [T, D, mask] = fields;
  const around = (u: string): string => `(${u}[-1, 0] + ${u}[1, 0] + ${u}[0, -1] + ${u}[0, 1] - 4 * ${u})`;
  const params = { dt: RATE };
  if (kind === "triad") return () => map({ T, D }, "T + dt * D", { params, out });
  if (kind === "formula") {
    const update = { T: `T + dt * D * ${around("T")}` };
    return () =>
      stencil({ T, D }, { update, params, steps, boundary: "fixed", out: { T: out } }).then(
        (result) => result.T,
      );
  }
  if (kind === "gray-scott") {
    const [u, v] = fields;
    const update = {
      u: `u + Du * ${around("u")} - u * v * v + F * (1 - u)`,
      v: `v + Dv * ${around("v")} + u * v * v - (F + k) * v`,
    };
    return () =>
      stencil(
        { u, v },
        { update, params: GRAY_SCOTT, steps, fuse, boundary: "periodic", out: { u: out, v: second } },
      ).then((result) => result.u);
  }
  return () => diffuse(T, { diffusivity: D, dt: RATE, steps, fuse, mask, boundary: "fixed", out });
}

const plainJavaScript: Peer = async ({ plain, shape }, inputs) => {
  if (!plain) return undefined;
  const [T, D] = inputs.map(({ data }) => data as Float32Array);
  const next = T.slice();
  const call = (): void => plainStep2d(next, T, D, shape, RATE);
  call();
  return { by: "plain JavaScript", result: { data: next, shape }, sample: sampler(call) };
};
