import { correlate, pad, regridder, reorder, smooth, stencil, UNSEEN } from "nearfield/healpix";
import { describe, expect, test } from "vitest";
import { expectClose, expectError, expectIdentical, filled, noise, valuesOf } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";
import { slicesAndTurns } from "./plain.mjs";
import { centresOf, chord, RADIANS } from "./sphere.ts";

/** Pads anew before every step. `rule` gets a function of the offsets. */
function plainSteps(start, n, radius, steps, rule) {
  let data = start;
  const side = n + 2 * radius;
  for (let step = 0; step < steps; step++) {
    const padded = slicesAndTurns({ data, shape: [data.length / 12 / n / n, 12, 1, n, n] }, radius).data;
    data = data.map((_, at) => {
      const centre =
        (Math.floor(at / n / n) * side + (Math.floor(at / n) % n) + radius) * side + (at % n) + radius;
      return rule((down, across) => padded[centre + down * side + across], at);
    });
  }
  return data;
}

describe.each(devices)("$name", (device) => {
  test("formulas see halos that are refreshed at every step", async () => {
    const [u, c] = [noise([2, 12 * 36]), noise([12 * 36], 1)];
    const update = { u: "u + k * c * (u[-2, -2] + u[1, 0] + u[0, -1] + u[2, 1] - 4 * u)" };
    const rule = (at, n) =>
      at(0, 0) + 0.2 * c.data[n % 432] * (at(-2, -2) + at(1, 0) + at(0, -1) + at(2, 1) - 4 * at(0, 0));
    const seen = [];
    const onSnapshot = async (fields, step) => seen.push([step, await valuesOf(fields.u)]);
    const result = await stencil(
      { u, c },
      { update, params: { k: 0.2 }, steps: 7, order: "XY_N_CW", every: 4, onSnapshot, device },
    );
    expectClose(await valuesOf(result.u), plainSteps(u.data, 6, 2, 7, rule), 1e-5);
    expect(seen.map(([step]) => step)).toEqual([0, 4, 7]);
    expectClose(seen[1][1], plainSteps(u.data, 6, 2, 4, rule), 1e-5);
  });

  test("weights run on a map in any order, and holes stay out of them", async () => {
    const [ring, weights] = [noise([192]), noise([3, 3], 2)];
    const asFaces = (map) => valuesOf(reorder(map, { from: "RING", to: "XY_N_CW", device }));
    const rule = (at) =>
      weights.data.reduce((sum, weight, n) => sum + weight * at(Math.floor(n / 3) - 1, (n % 3) - 1), 0);
    expectClose(
      await asFaces(await correlate(ring, weights, { order: "RING", steps: 3, device })),
      plainSteps(await asFaces(ring), 4, 1, 3, rule),
      1e-5,
    );
    const mask = filled([192], (n) => n % 3 === 0, "uint8");
    const holed = filled([192], (n) => (n % 3 === 0 ? Number.NaN : 2));
    expectClose(
      await valuesOf(
        correlate(
          holed,
          filled([3, 3], () => 1 / 9),
          { order: "RING", mask, steps: 2, device },
        ),
      ),
      holed.data,
      1e-6,
    );
    await expectError(
      correlate(noise([12]), noise([5, 5]), { order: "RING", device }),
      "INVALID_ARGUMENT",
      /reaches 2 pixels.*nside, which is 1/,
    );
  });

  test("smooth is the Gaussian mean of the valid pixels, wherever the faces' edges are", async () => {
    const centres = await centresOf(8, "NEST");
    const map = filled([768], (n) => (n % 11 === 0 ? UNSEEN : n % 29 === 0 ? Number.NaN : (n * n) % 13));
    for (const sigma of [4, 12, 60]) {
      const expected = map.data.map((own, n) => {
        let [sum, total] = [0, 0];
        for (const [m, value] of map.data.entries()) {
          const distance = chord(centres[n], centres[m]) / (sigma * RADIANS);
          if (value >= 0 && distance < 4)
            [sum, total] = [
              sum + value * Math.exp(-0.5 * distance ** 2),
              total + Math.exp(-0.5 * distance ** 2),
            ];
        }
        return own >= 0 ? sum / total : own;
      });
      const smoothed = await valuesOf(smooth(map, { order: "NEST", sigma, device }));
      expect(
        smoothed.every((value, n) => Object.is(value, expected[n]) || Math.abs(value - expected[n]) < 1e-4),
      ).toBe(true);
    }
  });

  test("a wide Gaussian damps a harmonic as a beam does, and keeps a constant", async () => {
    const map = Float32Array.from(await centresOf(64, "NEST"), ([x, y, z]) => x * y + y * z);
    const damping = Math.exp(-0.5 * 2 * 3 * (8 * RADIANS) ** 2);
    expectClose(
      await valuesOf(smooth(map, { order: "NEST", sigma: 8, device })),
      map.map((value) => damping * value),
      2e-3,
    );
    const constant = filled([map.length], (n) => (n % 1000 < 300 ? Number.NaN : 273.15));
    expectClose(
      await valuesOf(smooth(constant, { order: "NEST", fwhm: 20, device })),
      constant.data,
      device.info.float64 ? 0 : 2e-6,
    );
    expectIdentical(await valuesOf(smooth(map, { order: "NEST", fwhm: 0, device })), map);
    await expectError(smooth(map, { order: "NEST", device }), "INVALID_ARGUMENT", /fwhm or sigma/);
  });
});

test.runIf(cpus.length === 2)("native and wasm smooth to the same bits", async () => {
  for (const fwhm of [6, 40]) {
    const [a, b] = await Promise.all(
      cpus.map((device) => valuesOf(smooth(noise([12 * 32 ** 2]), { order: "NEST", fwhm, device }))),
    );
    expectIdentical(a, b);
  }
});

test("smoothing in stretches, to report progress, gives the same bits", async () => {
  const [map, options, seen] = [
    noise([12 * 64 ** 2]),
    { order: "RING", sigma: 10, exact: true, device: cpus[0] },
    [],
  ];
  const followed = await valuesOf(
    smooth(map, { ...options, onProgress: ({ done, total }) => seen.push(done / total) }),
  );
  expectIdentical(followed, await valuesOf(smooth(map, options)));
  expect([seen.length > 1, seen.at(-1)]).toEqual([true, 1]);
});

describe.each(devices)("on $name", (device) => {
  test.each([
    [31, 30],
    [46, 20],
    [67, 12],
    [101, 25],
  ])("nside %i, with no divisor that suits sigma %i, is smoothed on a coarser map", async (nside, sigma) => {
    const centres = await centresOf(nside, "RING");
    const step = ([x, y, z]) => Number(x + 2 * y + 3 * z > 1);
    const map = Float32Array.from(centres, (centre, n) => (n % 97 === 0 ? UNSEEN : step(centre)));
    const totals = new Set();
    const onProgress = ({ total }) => totals.add(total);
    const smoothed = await valuesOf(smooth(map, { order: "RING", sigma, onProgress, device }));
    expect(Math.max(...totals)).toBeLessThan(map.length / 4);
    for (let pixel = 1; pixel < map.length; pixel += 97 * Math.ceil(map.length / 4000)) {
      let [sum, weight] = [0, 0];
      for (let n = 0; n < map.length; n++) {
        const [[x, y, z], own] = [centres[n], centres[pixel]];
        const part = Math.exp((x * own[0] + y * own[1] + z * own[2] - 1) / (sigma * RADIANS) ** 2);
        if (n % 97 !== 0) [sum, weight] = [sum + part * map[n], weight + part];
      }
      expect(Math.abs(smoothed[pixel] - sum / weight)).toBeLessThan(0.01);
    }
    expect(smoothed[97]).toBe(Math.fround(UNSEEN));
  });

  test("padding never makes a number of UNSEEN", async () => {
    const map = Float32Array.from({ length: 192 }, (_, n) => (n < 32 ? UNSEEN : 1));
    for (const method of ["direct", "indexed"]) {
      const padded = await valuesOf(pad(map, { order: "NEST", padding: 2, method, device }));
      expect(new Set(padded)).toEqual(new Set([1, Math.fround(UNSEEN)]));
    }
  });

  test("a missing source of weight 0 spoils nothing", async () => {
    const grid = { lat: [0, 10], lon: [0, 10, 20] };
    const field = { data: Float32Array.of(1, NaN, 3, 4, 5, Infinity), shape: [2, 3] };
    expectIdentical(await valuesOf((await regridder(grid, grid, { device })).apply(field)), field.data);
  });
});

describe.each(devices)("on $name", (device) => {
  test.each([4, 12])(
    "polarization of degree 2 is damped by sigma %i as a spin-2 beam does, at the poles too",
    async (sigma) => {
      // The trace-free part, along the sphere, of the constant tensor xx - yy.
      const centres = await centresOf(32, "NEST");
      const stokes = centres.map(([x, y, z]) => {
        const phi = 2 * Math.atan2(y, x);
        return [1, ((1 + z * z) / 2) * Math.cos(phi), -z * Math.sin(phi)];
      });
      const data = Float32Array.from([0, 1, 2].flatMap((part) => stokes.map((each) => each[part])));
      const [pixels, damping] = [centres.length, Math.exp(-((sigma * RADIANS) ** 2))];
      const expected = data.map((value, n) => (n < pixels ? value : value * damping));
      const options = { order: "NEST", sigma, polarized: true, device };
      expectClose(await valuesOf(smooth({ data, shape: [3, pixels] }, options)), expected, 0.005);
      await expectError(smooth(data.subarray(0, pixels), options), "SHAPE_MISMATCH", /I, Q and U/);
    },
  );
});
