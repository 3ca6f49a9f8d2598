// Searching, looking up and geometry, against plain loops and known answers.
import fc from "fast-check";
import { array } from "nearfield";
import * as jagged from "nearfield/jagged";
import { describe, expect, test } from "vitest";
import { cpus, devices } from "../support/devices.ts";
import { holds, live, plain, random, sample, uneven } from "./helpers.ts";

const entriesBefore = (sorted, x, side) =>
  Number.isNaN(x)
    ? sorted.length
    : sorted.filter((entry) => (side === "left" ? entry < x : entry <= x)).length;

const rising = (list) => list.sort((a, b) => (a < b ? -1 : Number(a > b)));

describe.each(devices)("$name", (device) => {
  test("searchsorted is exact on and beside float64 entries of any size", () =>
    holds(
      fc
        .array(
          fc.oneof(fc.double({ noNaN: true }), fc.float({ noNaN: true }), fc.integer({ min: -3, max: 3 })),
          { maxLength: 40 },
        )
        .map(rising),
      async (sorted, seed) => {
        const near = new Int32Array(Float32Array.from(sorted).buffer).values();
        const bits = Int32Array.from([...near].flatMap((word) => [word - 1, word, word + 1]));
        const values = Float32Array.of(
          ...new Float32Array(bits.buffer),
          0,
          -0,
          1e-45,
          -1e-45,
          Infinity,
          -Infinity,
          Number.NaN,
        );
        const side = seed % 2 ? "left" : "right";
        expect(await plain(jagged.searchsorted(sorted, values, { side, device }))).toEqual(
          Array.from(values, (x) => entriesBefore(sorted, x, side)),
        );
      },
      40,
    ));

  test("integers are compared as integers, past what float32 holds", async () => {
    const sorted = [-(2 ** 40), -(2 ** 31), 2 ** 24 + 0.5, 2 ** 24 + 1, 2 ** 31 - 1, 2 ** 32 - 1, 2 ** 40];
    for (const values of [
      Int32Array.of(-(2 ** 31), 2 ** 24, 2 ** 24 + 1, 2 ** 31 - 1),
      Uint32Array.of(0, 2 ** 31, 2 ** 32 - 1),
    ])
      for (const side of ["left", "right"])
        expect(await plain(jagged.searchsorted(sorted, values, { side, device }))).toEqual(
          Array.from(values, (x) => entriesBefore(sorted, x, side)),
        );
  });

  test("a table of two axes clamps or fills, and keeps float64 values", async () => {
    using etaEdges = await array(Float32Array.of(-1, 0, 1, 2), { device });
    const table = {
      edges: [[0, 10, 20], etaEdges],
      values: [
        [0.1, 0.2, 0.3],
        [1.1, 1.2, 1.3],
      ],
    };
    const points = { x: Float32Array.of(5, 10, 25, -1, Number.NaN), y: Float32Array.of(-1, 0.5, 1, 2, 0) };
    const near = (list) => list.map((x) => (Number.isNaN(x) ? x : expect.closeTo(x, 13)));
    expect(await plain(jagged.lookup(table, points, { device }))).toEqual(
      near([0.1, 1.2, 1.3, 0.3, Number.NaN]),
    );
    expect(await plain(jagged.lookup({ ...table, outside: 7 }, points, { device }))).toEqual(
      near([0.1, 1.2, 7, 7, 7]),
    );
  });

  test("lumiMask takes a certification file, with overlapping and open-ended ranges", async () => {
    const golden = {
      190456: [
        [1, 5],
        [4, 9],
        [20, 2 ** 32 - 1],
      ],
      190458: [[7, 7]],
      190457: [],
    };
    const events = [190455, 190456, 190457, 190458, 190459].flatMap((run) =>
      [0, 1, 5, 7, 9, 10, 19, 20, 2 ** 32 - 1].map((lumi) => [run, lumi]),
    );
    const [run, lumi] = [0, 1].map((n) => Uint32Array.from(events, (event) => event[n]));
    expect(await plain(jagged.lumiMask(golden, { run, lumi }, { device }))).toEqual(
      events.map(([r, block]) =>
        Number((golden[r] ?? []).some(([first, last]) => first <= block && block <= last)),
      ),
    );
  });

  test("delta-R matches plain loops, with masks, NaN, far angles and long rows", async () => {
    const collection = (lengths, seed) => {
      const [
        {
          jagged: { offsets, content },
          masks,
        },
        next,
      ] = [sample(lengths, seed), random(seed)];
      const phi = content.map(() => (next() - 0.5) * (next() < 0.01 ? 60 : 2 * Math.PI));
      return { offsets, eta: content.map((x) => x / 16), phi, mask: masks.contentMask };
    };
    const [a, b] = [collection([...uneven(1500), 2500, 3], 1), collection([...uneven(1500, 1), 5, 300], 2)];
    const [rows, others] = [a, b].map(({ offsets, eta, mask }) =>
      live({ offsets, content: eta }, { contentMask: mask }),
    );
    const [apart, nearest] = [0, -1].map((start) => Array.from(a.eta, () => start));
    for (const [r, row] of rows.entries()) {
      for (const { at } of row) {
        let least = 0.49;
        for (const other of others[r]) {
          const turn = a.phi[at] - b.phi[other.at];
          const distance = (a.eta[at] - other.value) ** 2 + Math.atan2(Math.sin(turn), Math.cos(turn)) ** 2;
          if (distance < least) [least, nearest[at]] = [distance, other.local];
        }
        apart[at] = Number(nearest[at] < 0);
      }
    }
    expect(await plain(jagged.deltaRMask(a, b, { cut: 0.7, device }))).toEqual(apart);
    expect(await plain(jagged.deltaRNearest(a, b, { cut: 0.7, device }))).toEqual(nearest);
  });

  test("toPolar knows the beam line", async () => {
    const columns = { px: [0, 0, 0, 3], py: [0, 0, 0, 4], pz: [2, -2, 0, 0], e: [2, 1, 1, 13] };
    const vectors = Object.fromEntries(
      Object.entries(columns).map(([name, list]) => [name, Float32Array.from(list)]),
    );
    expect(await plain(jagged.toPolar(vectors, { device }))).toEqual({
      pt: [0, 0, 0, 5],
      eta: [Infinity, -Infinity, 0, 0],
      phi: [0, 0, 0, expect.closeTo(Math.atan2(4, 3), 6)],
      mass: [0, 0, 1, 12],
    });
  });
});

describe.each(cpus)("$name", (device) => {
  test("delta-R is decided in float64 where float32 would err", async () => {
    const next = random(3);
    const offsets = Int32Array.from({ length: 4001 }, (_, n) => n);
    const [mask, angles] = [
      new Uint8Array(4000).fill(1),
      Array.from({ length: 4000 }, () => 2 * Math.PI * next()),
    ];
    const a = { offsets, mask, eta: new Float32Array(4000).fill(1), phi: new Float32Array(4000).fill(3) };
    const b = {
      offsets,
      mask,
      eta: Float32Array.from(angles, (t) => 1 + 0.4 * Math.cos(t)),
      phi: Float32Array.from(angles, (t) => 3 - 2 * Math.PI + 0.4 * Math.sin(t)),
    };
    const apart = angles.map((_, n) =>
      Number((1 - b.eta[n]) ** 2 + (3 - b.phi[n] - 2 * Math.PI) ** 2 >= 0.4 * 0.4),
    );
    expect(new Set(apart).size).toBe(2);
    expect(await plain(jagged.deltaRMask(a, b, { cut: 0.4, device }))).toEqual(apart);
  });

  test("searchsorted tells neighbouring 64-bit integers apart", async () => {
    const times = BigInt64Array.of(1n, 3n, 3n, 4n).map((n) => n + 2n ** 60n);
    expect(
      await plain(
        jagged.searchsorted(
          times,
          times.map((n) => n - 1n),
          { side: "right", device },
        ),
      ),
    ).toEqual([0, 1, 1, 3]);
  });
});
