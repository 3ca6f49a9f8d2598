// Padding as geometry: a padded face is about ten rectangles and triangles, each an affine image of part of a face.
// The kernels know only such pieces, so every XY order, the adjoint and refreshing in place are the same code.
import { times } from "../../core/numbers.ts";
import { ORIENTATIONS, type XyOrder } from "../grid.ts";

type Cell = readonly [row: number, column: number];

/** Cells of one face, each paired with a cell of another. */
interface Patch {
  readonly face: number;
  /** Of a rectangle, of a triangle with upright legs, or the ends of a line. */
  readonly corners: readonly Cell[];
  readonly sourceFace: number;
  readonly source: (cell: Cell) => Cell;
  /** It lies on the diagonal of a gap, where each cell is the mean of two pixels. */
  readonly isShared?: boolean;
}

export interface Halo {
  readonly nside: number;
  readonly padding: number;
  readonly order: XyOrder;
  /**
   * `refresh` fills the halos of padded faces from their own interiors. `scatter` is `forward` as the pixels see it,
   * with their cells for sources, and leaves out what `diagonals` does.
   */
  readonly direction: "forward" | "adjoint" | "refresh" | "scatter" | "diagonals";
}

/**
 * Row `top + j`, for j below `height`, covers `width + j * growth` cells from the column `left + j * lean`. The cell
 * at (`top`, `left`) reads position `origin` of its source face, and the steps lead on from there.
 */
export const PIECE_FIELDS = [
  "top",
  "height",
  "left",
  "lean",
  "width",
  "growth",
  "sourceFace",
  "origin",
  "rowStep",
  "columnStep",
  "role",
] as const;
export type Piece<T = number> = Readonly<Record<(typeof PIECE_FIELDS)[number], T>>;

export const ROLE = { interior: 0, halo: 1, shared: 2 } as const;

/** The sides of the faces that are written, and of those that are read. */
export function sidesOf({ nside, padding, direction }: Halo): { side: number; sourceSide: number } {
  const padded = nside + 2 * padding;
  return {
    side: direction === "adjoint" || direction === "scatter" ? nside : padded,
    sourceSide: direction === "forward" || direction === "diagonals" ? nside : padded,
  };
}

/** The pieces of each face that is written, in the order that they apply. The interior is first. */
export function piecesOf(halo: Halo): Piece[][] {
  const { nside, padding, direction } = halo;
  let patches = times(12, (face) => patchesOf(face, nside, padding))
    .flat()
    .map((patch) => oriented(patch, halo));
  if (direction === "adjoint") patches = patches.map(inverted);
  if (direction === "scatter") patches = patches.filter(({ isShared }) => !isShared).map(inverted);
  if (direction === "diagonals") patches = patches.filter(({ isShared }) => isShared);
  if (direction === "refresh") {
    patches = patches
      .filter((patch) => roleOf(patch) !== ROLE.interior)
      .map((patch) => ({ ...patch, source: (cell) => shifted(patch.source(cell), padding) }));
  }
  const { sourceSide } = sidesOf(halo);
  return times(12, (face) =>
    patches
      .filter((patch) => patch.face === face)
      .sort((a, b) => Math.min(roleOf(a), 1) - Math.min(roleOf(b), 1) || a.sourceFace - b.sourceFace)
      .map((patch, _, all) =>
        pieceOf(patch, sourceSide, direction === "adjoint" || followsItsTwin(patch, all)),
      ),
  );
}

/** Of a diagonal's two patches, the first is copied like any other, and the second is averaged with it. */
function followsItsTwin(patch: Patch, all: readonly Patch[]): boolean {
  const twin = all.find(({ isShared, corners }) => isShared && `${corners}` === `${patch.corners}`);
  return twin !== patch;
}

function roleOf({ face, sourceFace }: Patch): number {
  return face === sourceFace ? ROLE.interior : ROLE.halo;
}

function shifted([row, column]: Cell, by: number): Cell {
  return [row + by, column + by];
}

/** In the padding order, with rows and columns counted from the face's own first pixel. */
function patchesOf(face: number, n: number, p: number): Patch[] {
  const [N, E, S] = [0, 4, 8].map((first) => (step: number) => first + ((face + step) & 3));
  const straight = (cell: Cell): Cell => cell;
  const clockwise = ([u, v]: Cell): Cell => [v, n - 1 - u];
  const counterClockwise = ([u, v]: Cell): Cell => [n - 1 - v, u];
  const halfTurn = ([u, v]: Cell): Cell => [n - 1 - u, n - 1 - v];
  // biome-ignore format: laid out as the zones lie around a north, an equatorial and a south face
  const zones: ([number, Patch["source"]?] | undefined)[] = [
    [[N(2), halfTurn],          [N(1), clockwise],  [N(1)],
     [N(-1), counterClockwise], [face],             [E(1)],
     [N(-1)],                   [E(0)],             [S(0)]],

    [undefined,                 [N(0)],             [E(1)],
     [N(-1)],                   [face],             [S(0)],
     [E(-1)],                   [S(-1)],            undefined],

    [[N(0)],                    [E(1)],             [S(1)],
     [E(0)],                    [face],             [S(1), counterClockwise],
     [S(-1)],                   [S(-1), clockwise], [S(2), halfTurn]],
  ][face >> 2] as never;

  const edges = [-p, 0, n, n + p];
  return zones.flatMap((zone, at): Patch[] => {
    const [down, across] = [Math.floor(at / 3), at % 3];
    const [top, bottom, left, right] = [
      edges[down],
      edges[down + 1] - 1,
      edges[across],
      edges[across + 1] - 1,
    ];
    if (bottom < top || right < left) return [];
    if (!zone) return at === 0 ? northGap(face, p, n, N(0), N(-1)) : southGap(face, p, n, S(-1), S(0));
    const [sourceFace, turn = straight] = zone;
    const corners = [top, bottom].flatMap((row) => [left, right].map((column): Cell => [row, column]));
    const source = ([row, column]: Cell): Cell => turn([row - (down - 1) * n, column - (across - 1) * n]);
    return [{ face, corners, sourceFace, source }];
  });
}

/** Only three faces meet at this corner, so it is filled with two sheared triangles and their mean between them. */
function northGap(face: number, p: number, n: number, above: number, beside: number): Patch[] {
  const fromAbove =
    (shift: number) =>
    ([r, c]: Cell): Cell => [n + r, c - r - shift];
  const fromBeside =
    (shift: number) =>
    ([r, c]: Cell): Cell => [r - c - shift, n + c];
  // biome-ignore format: one patch a line
  const diagonal: Cell[] = [[-p, -p], [-1, -1]];
  // biome-ignore format: one patch a line
  const patches: Patch[] = [
    { face, corners: diagonal, sourceFace: above, source: fromAbove(0), isShared: true },
    { face, corners: diagonal, sourceFace: beside, source: fromBeside(0), isShared: true },
    { face, corners: [[-p, 1 - p], [-p, -1], [-2, -1]], sourceFace: above, source: fromAbove(1) },
    { face, corners: [[1 - p, -p], [-1, -p], [-1, -2]], sourceFace: beside, source: fromBeside(1) },
  ];
  return p > 1 ? patches : patches.slice(0, 2);
}

/** The northern gap, turned by half. */
function southGap(face: number, p: number, n: number, below: number, beside: number): Patch[] {
  const turned = ([row, column]: Cell): Cell => [n - 1 - row, n - 1 - column];
  return northGap(face, p, n, below, beside).map((patch) => ({
    ...patch,
    corners: patch.corners.map(turned),
    source: (cell) => turned(patch.source(turned(cell))),
  }));
}

/** The patch in another XY order, with rows and columns counted from the padded face's first cell. */
function oriented(patch: Patch, { nside, padding, order }: Halo): Patch {
  const { swaps, flipsX, flipsY } = ORIENTATIONS[order];
  const flip = ([y, x]: Cell): Cell => [flipsY ? y : nside - 1 - y, flipsX ? x : nside - 1 - x];
  const swap = ([y, x]: Cell): Cell => (swaps ? [y, x] : [x, y]);
  return {
    ...patch,
    corners: patch.corners.map((cell) => shifted(flip(swap(cell)), padding)),
    source: (cell) => flip(swap(patch.source(swap(flip(shifted(cell, -padding)))))),
  };
}

/** Turns and shears have determinant ±1, so the inverse is whole too. */
function inverted({ face, corners, sourceFace, source, isShared }: Patch): Patch {
  const [[u0, v0], [u1, v1], [u2, v2]] = [source([0, 0]), source([1, 0]), source([0, 1])];
  const [a, b, c, d] = [u1 - u0, u2 - u0, v1 - v0, v2 - v0];
  const sign = a * d - b * c;
  return {
    face: sourceFace,
    corners: corners.map(source),
    sourceFace: face,
    source: ([u, v]) => [sign * (d * (u - u0) - b * (v - v0)), sign * (a * (v - v0) - c * (u - u0))],
    isShared,
  };
}

function pieceOf(patch: Patch, sourceSide: number, mayShare: boolean): Piece {
  const rows = patch.corners.map(([row]) => row);
  const [top, bottom] = [Math.min(...rows), Math.max(...rows)];
  const [[left, width], [lastLeft, lastWidth]] = [top, bottom].map((row) => {
    const columns = patch.corners.filter((corner) => corner[0] === row).map(([, column]) => column);
    return [Math.min(...columns), Math.max(...columns) - Math.min(...columns) + 1];
  });
  const position = (row: number, column: number): number => {
    const [u, v] = patch.source([row, column]);
    return u * sourceSide + v;
  };
  const origin = position(top, left);
  return {
    top,
    height: bottom - top + 1,
    left,
    lean: Math.sign(lastLeft - left),
    width,
    growth: Math.sign(lastWidth - width),
    sourceFace: patch.sourceFace,
    origin,
    rowStep: position(top + 1, left) - origin,
    columnStep: position(top, left + 1) - origin,
    role: patch.isShared && mayShare ? ROLE.shared : roleOf(patch),
  };
}
