import { map } from "nearfield";
import { correlate, diffuse, stencil } from "nearfield/stencil";

const laplacian = (u) => `(${u}[-1, 0] + ${u}[1, 0] + ${u}[0, -1] + ${u}[0, 1] - 4 * ${u})`;

export const operations = {
  async diffusion({ T, D }, { spacing, dt, steps, boundary, form, face_mean, D: constant }, options) {
    const scheme = { spacing, dt, steps, boundary, form, faceMean: face_mean, diffusivity: D ?? constant };
    return { T_out: await diffuse(T, { ...scheme, ...options }) };
  },
  async triad(fields, params, { device, dtype }) {
    return { T_out: await map(fields, "T + dt * D", { params, device, dtype }) };
  },
  async stencil({ x, weights }, { mode, steps, cval }, options) {
    return {
      out: await correlate(x, weights, {
        boundary: mode,
        steps,
        cval: mode === "constant" ? cval : undefined,
        ...options,
      }),
    };
  },
  async wave(fields, { steps, mode }, options) {
    const update = { u: `2 * u - u_prev + C * ${laplacian("u")}`, u_prev: "u" };
    const { u, u_prev } = await stencil(fields, { update, steps, boundary: mode, ...options });
    return { u_out: u, u_prev_out: u_prev };
  },
  async gray_scott(fields, { steps, mode, ...params }, options) {
    const update = {
      u: `u + Du * ${laplacian("u")} - u * v * v + F * (1 - u)`,
      v: `v + Dv * ${laplacian("v")} + u * v * v - (F + k) * v`,
    };
    const { u, v } = await stencil(fields, { update, params, steps, boundary: mode, ...options });
    return { u_out: u, v_out: v };
  },
};

export const needs64Bits = ({ weights: _, ...fields }) =>
  Object.values(fields).some(({ dtype }) => dtype.endsWith("64"));

const TOLERANCES = { float32: 1e-5, float64: 1e-12 };

/** Each case runs in every precision that the device has, as planned and with fusing forced. */
export async function check(operation, { params, inputs, expected, device }) {
  // `analytic` is the continuous solution, which no scheme reproduces.
  const { analytic: _, ...outputs } = expected;
  if (Object.keys(outputs).length === 0) throw new Error("it has no outputs to compare");
  const field = inputs.T ?? inputs.x ?? inputs.u;
  const scale = Math.max(
    ...[field, ...Object.values(outputs)].map(({ data }) =>
      data.reduce((most, x) => Math.max(most, Math.abs(x) || 0), 0),
    ),
  );
  for (const dtype of device.info.float64 ? ["float32", "float64"] : ["float32"]) {
    for (const fuse of device.name === "webgpu" ? [undefined] : [undefined, 5]) {
      const results = await operation(inputs, params, { device, dtype, fuse });
      for (const [name, wanted] of Object.entries(outputs)) {
        if (!results[name]) throw new Error(`unknown output "${name}"`);
        const { data, shape } = await results[name].read();
        if (`${shape}` !== `${wanted.shape}`)
          throw new Error(`${name} has shape [${shape}], not [${wanted.shape}]`);
        const agrees = (x, n) =>
          Object.is(x, wanted.data[n]) || Math.abs(x - wanted.data[n]) <= TOLERANCES[dtype] * scale;
        const at = data.findIndex((x, n) => !agrees(x, n));
        if (at >= 0) throw new Error(`${name}[${at}] is ${data[at]} in ${dtype}, not ${wanted.data[at]}`);
      }
      for (const result of Object.values(results)) result.dispose();
    }
  }
}
