// The direct method on cores. A task fills a band of rows of one face, piece by piece.
import type { Call } from "../../arrays/call.ts";
import { bytesOf } from "../../arrays/storage.ts";
import { PREFETCH_BYTES, STREAMING_BYTES } from "../../arrays/tuning.ts";
import { byteSize } from "../../core/dtypes.ts";
import { ceilDiv, clamp } from "../../core/numbers.ts";
import type { Launch } from "../../devices/backend.ts";
import { launch } from "../../jagged/launch.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { unravel } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { PadJob } from "./job.ts";
import { type Piece, ROLE, sidesOf } from "./pieces.ts";
import { ARRIVALS, Mover } from "./runs.ts";
import { forPieces } from "./tables.ts";

const LINE_BYTES = 64;
/** A band fits the first-level cache, unless that leaves it too few rows to transpose. */
const BAND = { bytes: Number(process.env.BAND ?? 16) * 1024, leastRows: 16, mostStagedBytes: 192 * 1024 };
/** Spheres up to this size can be prefetched whole, each during the one before. */
const SMALL_SPHERE_BYTES = 4 * 2 ** 20;

/** A piece cut down to a band, with its first cell's place in the two arrays. */
interface Cut extends Piece<Value> {
  readonly to: Value;
  readonly from: Value;
}

export function bandsLaunch(call: Call, job: PadJob): Promise<Launch> {
  const { halo, source, target, table, spheres, channels, channelsLast } = job;
  const { side, sourceSide } = sidesOf(halo);
  const itemBytes = byteSize(source.dtype);
  const [planes, depth] = channelsLast ? [1, channels] : [channels, 1];
  const rowBytes = side * depth * itemBytes;
  const [isAdjoint, inPlace] = [halo.direction === "adjoint", halo.direction === "refresh"];
  const fitting = 2 ** Math.floor(Math.log2(BAND.bytes / rowBytes));
  const rows = clamp(inPlace ? 64 : fitting, channelsLast ? 1 : BAND.leastRows, side);

  // Streaming pays only for whole cache lines, so bands of anything less are put together in the cache first.
  const streams = call.backend.target.vectorBytes > 16 && !inPlace && bytesOf(target) > STREAMING_BYTES;
  const streamsRuns = streams && !isAdjoint && (depth * itemBytes) % LINE_BYTES === 0;
  const staged = streams && !streamsRuns && rows * rowBytes <= BAND.mostStagedBytes;

  const planeBytes = sourceSide ** 2 * itemBytes;
  const nextSphere = sourceSide ** 2 * (planes > 1 ? 1 : 12);
  const ahead = channelsLast
    ? depth * ceilDiv(Number(process.env.AHEAD ?? PREFETCH_BYTES), depth * itemBytes)
    : 12 * planeBytes <= SMALL_SPHERE_BYTES
      ? nextSphere
      : 2 * sourceSide;
  const bands = ceilDiv(side, rows);
  const size = spheres * planes * 12 * bands;
  const traffic = inPlace
    ? 256 * side * halo.padding * depth
    : (side ** 2 + sourceSide ** 2) * depth * itemBytes;
  return launch(call, {
    name: `pad ${halo.direction}`,
    key: `${channelsLast} ${streamsRuns} ${staged}`,
    dtype: source.dtype,
    inputs: {
      source: inPlace ? undefined : source,
      table,
      side,
      sourceSide,
      planes,
      depth,
      rows,
      bands,
      ahead,
    },
    outputs: { target },
    size,
    cost: 40 + traffic / bands / 20,
    body(k, { target, source = target, table, side, sourceSide, planes, rows, bands, ahead, ...rest }) {
      const depth = channelsLast ? rest.depth : 1;
      const stage = staged
        ? k.privateArray(source.dtype, BAND.mostStagedBytes / Math.max(4, itemBytes))
        : undefined;
      const mover = new Mover(k, {
        source,
        target: stage ?? target,
        arrival: ARRIVALS.copy,
        stream: streamsRuns,
      });
      const [interior, others, shared] = isAdjoint
        ? [ARRIVALS.start, ARRIVALS.add, ARRIVALS.addHalf]
        : [ARRIVALS.copy, ARRIVALS.copy, ARRIVALS.average];

      // All faces of one channel go in a row, so that halos read what is still in the cache.
      k.items((item) => {
        const [sphere, plane, face, band] = unravel(item, [0, planes, 12, bands]);
        const planeOf = (of: Value): Value => f`(${sphere} * 12 + ${of}) * ${planes} + ${plane}`;
        const top = f`${band} * ${rows}`;
        const bottom = f`min(${side}, ${top} + ${rows})`;
        const start = f`(${planeOf(face)} * ${side} + ${top}) * ${side} * ${depth}`;

        forPieces(k, table, face, (piece) => {
          const skipped = f`max(0, ${top} - ${piece.top})`;
          const height = f`min(${piece.height}, ${bottom} - ${piece.top}) - ${skipped}`;
          k.if(f`${height} > 0`, () => {
            const indent = f`${skipped} * ${piece.lean}`;
            const cell = f`(${piece.top} + ${skipped} - ${top}) * ${side} + ${piece.left} + ${indent}`;
            const position = f`${piece.origin} + ${skipped} * ${piece.rowStep} + ${indent} * ${piece.columnStep}`;
            const cut: Cut = {
              ...piece,
              height,
              width: f`${piece.width} + ${skipped} * ${piece.growth}`,
              to: f`${stage ? 0 : start} + ${cell} * ${depth}`,
              from: f`(${planeOf(piece.sourceFace)} * ${sourceSide} * ${sourceSide} + ${position}) * ${depth}`,
            };
            const [fill, fillShared] = channelsLast ? [fillCells, fillCells] : [fillValues, fillLines];
            const whole = mover.with({ arrival: interior, ahead });
            const rest = mover.with({
              arrival: others,
              ahead: isAdjoint || channelsLast ? ahead : undefined,
            });
            k.if(
              f`${piece.role} == ${ROLE.interior}`,
              () =>
                forRows(k, cut, side, depth, (to, from, count) =>
                  whole.run(to, from, f`${count} * ${depth}`),
                ),
              () =>
                k.if(
                  f`${piece.role} == ${ROLE.halo}`,
                  () => fill(rest, cut, side, depth),
                  () => fillShared(mover.with({ arrival: shared, stream: false }), cut, side, depth),
                ),
            );
          });
        });
        if (stage) flush(k, stage, target, start, f`(${bottom} - ${top}) * ${side} * ${depth}`);
      });
    },
  });
}

function forRows(
  k: Builder,
  { to, from, height, width, lean, growth, rowStep, columnStep }: Cut,
  side: Value,
  depth: Value | number,
  body: (to: Value, from: Value, count: Value) => void,
): void {
  const [toStep, fromStep] = [
    f`(${side} + ${lean}) * ${depth}`,
    f`(${rowStep} + ${lean} * ${columnStep}) * ${depth}`,
  ];
  k.for(0, height, (j) =>
    body(f`${to} + ${j} * ${toStep}`, f`${from} + ${j} * ${fromStep}`, f`${width} + ${j} * ${growth}`),
  );
}

/** With the channels last, each cell is a run, and an unturned row is one long run. */
function fillCells(mover: Mover, cut: Cut, side: Value, depth: Value | number): void {
  const { k } = mover;
  const isStraight = f`${cut.columnStep} == 1`;
  const turned = mover.with({ ahead: mover.route.ahead && f`${mover.route.ahead} * ${cut.columnStep}` });
  forRows(k, cut, side, depth, (to, from, count) =>
    k.for(0, f`${isStraight} ? 1 : ${count}`, (n) =>
      turned.run(
        f`${to} + ${n} * ${depth}`,
        f`${from} + ${n} * ${cut.columnStep} * ${depth}`,
        f`(${isStraight} ? ${count} : 1) * ${depth}`,
      ),
    ),
  );
}

function fillLines(mover: Mover, cut: Cut, side: Value): void {
  forRows(mover.k, cut, side, 1, (to, from, count) => mover.line(to, 1, from, cut.columnStep, count));
}

/** Rows that lie along the source's are copied as runs, and rectangles that lie across them are transposed. */
function fillValues(mover: Mover, cut: Cut, side: Value): void {
  const { k } = mover;
  const { lean, growth, width, rowStep, columnStep } = cut;
  const byRows = (step: 1 | -1) => (): void =>
    forRows(k, cut, side, 1, (to, from, count) => mover.run(to, from, count, step));
  const isRectangle = f`${lean} == 0 && ${growth} == 0`;
  k.if(
    f`${isRectangle} && (abs(${rowStep}) == 1 || ${width} < ${k.lanes})`,
    () => fillAcross(mover, cut, side),
    () =>
      k.if(f`${columnStep} == 1`, byRows(1), () =>
        k.if(f`${columnStep} == -1`, byRows(-1), () => fillLines(mover, cut, side)),
      ),
  );
}

/** Whole squares, then the columns and rows that are left over. */
function fillAcross(mover: Mover, { to, from, height, width, rowStep, columnStep }: Cut, side: Value): void {
  const { k } = mover;
  const [rows, columns] = [f`${height} & ${-k.lanes}`, f`${width} & ${-k.lanes}`];
  const at = (row: Value | number, column: Value | number): [Value, Value] => [
    f`${to} + ${row} * ${side} + ${column}`,
    f`${from} + ${row} * ${rowStep} + ${column} * ${columnStep}`,
  ];
  const square = (row: Value, column: Value): void => {
    // Vectors are read from their lowest address, which may belong to the square's last row.
    const [here, there] = at(f`${row} + (${rowStep} < 0 ? ${k.lanes - 1} : 0)`, column);
    mover.transpose(here, f`${rowStep} * ${side}`, there, columnStep);
  };
  const step = k.lanes;
  k.for(0, columns, (column) => k.for(0, rows, (row) => square(row, column), { step }), { step });
  k.for(columns, width, (column) => {
    const [here, there] = at(0, column);
    mover.line(here, side, there, rowStep, height);
  });
  k.for(rows, height, (row) => {
    const [here, there] = at(row, 0);
    mover.line(here, 1, there, columnStep, columns);
  });
}

/** Streams the whole cache lines of a band, and stores the ends, which it shares with its neighbours. */
function flush(k: Builder, stage: KernelArray, target: KernelArray, start: Value, count: Value): void {
  const line = LINE_BYTES / byteSize(target.dtype);
  const head = f`min(${count}, -${start} & ${line - 1})`;
  const tail = f`${head} + ((${count} - ${head}) & ${-line})`;
  const mover = new Mover(k, { source: stage, target, arrival: ARRIVALS.copy });
  mover.line(start, 1, f`index(0)`, 1, head);
  mover.with({ stream: true }).run(f`${start} + ${head}`, head, f`${tail} - ${head}`);
  mover.line(f`${start} + ${tail}`, 1, tail, 1, f`${count} - ${tail}`);
}
