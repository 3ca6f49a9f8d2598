// Whole arrays of pixels and directions, each turned into the other.

import type { FloatType } from "../core/dtypes.ts";
import type { ArrayInput } from "../core/source.ts";
import type { Bundle } from "../engine/arrays/bundle.ts";
import type { Call, CallOptions } from "../engine/arrays/call.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { type Place, producing } from "../engine/arrays/results.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { convert } from "../engine/language/values.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { lookUp } from "./each-position.ts";
import { checkGrid, type HealpixGrid, type Order } from "./grid.ts";
import { circleOf, DEGREES, type Direction, longitudeOf, placeAt, vectorOf } from "./kernels/angles.ts";
import { bilinearTaps } from "./kernels/bilinear.ts";
import { neighbourOf, STEPS } from "./kernels/neighbours.ts";
import { isWide, Pixels } from "./kernels/pixels.ts";
import { type Angles, acceptAngles, acceptPixels, acceptVectors, type Positions } from "./positions.ts";
import type { PixelType } from "./results.ts";
import { pixelTypeFor, realType } from "./results.ts";

export interface GridOptions extends HealpixGrid, CallOptions {}

export interface PixelListOptions extends GridOptions {
  /** By default int32 while every index fits, which is up to nside 13377, and then int64. */
  readonly dtype?: "int32" | "int64";
}

export interface PixelOptions extends PixelListOptions {
  /** Where the result goes. It cannot be an input. */
  readonly out?: NDArray;
}

export interface Pix2AngOptions extends GridOptions {
  /** Gives `{ lon, lat }` in degrees, rather than `{ theta, phi }` in radians. */
  readonly lonlat?: boolean;
  /** Where the results go. */
  readonly out?:
    | { readonly lon?: NDArray; readonly lat?: NDArray }
    | { readonly theta?: NDArray; readonly phi?: NDArray };
}

export interface InterpolationWeightsOptions extends PixelListOptions {
  /** Where the results go. They cannot be inputs. */
  readonly out?: { readonly indices?: NDArray; readonly weights?: NDArray };
}

export interface Pix2VecOptions extends GridOptions {
  /** Where the result goes. It cannot be an input. */
  readonly out?: NDArray;
}

/** Points in degrees. */
export type LonLat = Bundle<{
  /** East, from 0 up to 360. */
  lon: NDArray<FloatType>;
  /** North, from -90 to 90. */
  lat: NDArray<FloatType>;
}>;

/** Points in radians. */
export type ThetaPhi = Bundle<{
  /** The colatitude, from 0 at the north pole to π. */
  theta: NDArray<FloatType>;
  /** The longitude, from 0 up to 2π. */
  phi: NDArray<FloatType>;
}>;

/** Both have the shape of the points, and then an axis of four: NW, NE, SW, SE. */
export type InterpolationWeights = Bundle<{
  /** The pixels around each point. */
  indices: NDArray<PixelType>;
  /** They sum to 1. */
  weights: NDArray<FloatType>;
}>;

const GRID = ["nside", "order"] as const;
const INDEX = [...GRID, "dtype"] as const;

export function pixelsAt(
  call: Call,
  grid: HealpixGrid,
  positions: Positions<Direction>,
  dtype: PixelType,
  place: Place,
): Promise<Resident[]> {
  const compute = (pixels: Pixels, direction: Direction): Value[][] => [
    [pixels.indexOf(placeAt(pixels, direction))],
  ];
  return lookUp(call, { name: "ang2pix", grid, positions, columns: [{ dtype }], cost: 8, place, compute });
}

function locate(
  name: string,
  points: unknown,
  accept: (call: Call, points: unknown) => Positions<Direction>,
  options: PixelOptions,
): Promise<NDArray<PixelType>> {
  return producing(
    { name, known: INDEX },
    [points],
    options,
    async (call, { nside, order, dtype }, place) => {
      const [grid, positions] = [checkGrid(nside, order), accept(call, points)];
      await call.open();
      await pixelsAt(call, grid, positions, pixelTypeFor(call, nside, dtype), place);
    },
  );
}

/** The pixel that holds each point. */
export function ang2pix(angles: Angles, options: PixelOptions): Promise<NDArray<PixelType>> {
  return locate("ang2pix", angles, acceptAngles, options);
}

/** The pixel that each vector points at. The last axis is x, y and z, of any length. */
export function vec2pix(vectors: ArrayInput, options: PixelOptions): Promise<NDArray<PixelType>> {
  return locate("vec2pix", vectors, acceptVectors, options);
}

/** The centres of pixels: colatitude and longitude in radians, or with `lonlat`, longitude and latitude in degrees. */
export function pix2ang(
  pixels: ArrayInput,
  options: Pix2AngOptions & { readonly lonlat: true },
): Promise<LonLat>;
export function pix2ang(
  pixels: ArrayInput,
  options: Pix2AngOptions & { readonly lonlat?: false },
): Promise<ThetaPhi>;
export function pix2ang(pixels: ArrayInput, options: Pix2AngOptions): Promise<Disposable> {
  const parts = options?.lonlat ? ["lon", "lat"] : ["theta", "phi"];
  const product = { name: "pix2ang", known: [...GRID, "lonlat"], parts } as const;
  return producing(product, [pixels], options, async (call, { nside, order, lonlat }, place) => {
    const [grid, inDegrees] = [checkGrid(nside, order), lonlat ?? false];
    const positions = acceptPixels(call, pixels, nside);
    await call.open();
    const dtype = realType(call);
    await lookUp(call, {
      place,
      name: inDegrees ? "pix2ang in degrees" : "pix2ang",
      grid,
      positions,
      columns: [{ dtype }, { dtype }],
      cost: 12,
      compute(pixels, index) {
        const at = pixels.ringPlaceOfIndex(index);
        const [{ radius, z }, lon] = [circleOf(pixels, at.ring, dtype), longitudeOf(pixels, at, dtype)];
        if (inDegrees) return [[lon], [f`atan2(${z}, ${radius}) * ${DEGREES}`]];
        return [[f`atan2(${radius}, ${z})`], [f`${lon} * ${1 / DEGREES}`]];
      },
    });
  });
}

/** The centres of pixels as unit vectors, on a new last axis. */
export function pix2vec(pixels: ArrayInput, options: Pix2VecOptions): Promise<NDArray<FloatType>> {
  return producing({ name: "pix2vec", known: GRID }, [pixels], options, async (call, options, place) => {
    const grid = checkGrid(options.nside, options.order);
    const positions = acceptPixels(call, pixels, grid.nside);
    await call.open();
    const dtype = realType(call);
    const compute = (pixels: Pixels, index: Value): Value[][] => [
      vectorOf(pixels, pixels.ringPlaceOfIndex(index), dtype),
    ];
    const columns = [{ dtype, width: 3 }];
    await lookUp(call, { name: "pix2vec", grid, positions, columns, cost: 12, place, compute });
  });
}

export interface ConvertPixelsOptions extends Omit<PixelOptions, "order"> {
  /** The order that the indices are in. */
  readonly from: Order;
  /** The order of the result. */
  readonly to: Order;
}

/** The indices that the same pixels have in another order. */
export function convertPixels(
  pixels: ArrayInput,
  options: ConvertPixelsOptions,
): Promise<NDArray<PixelType>> {
  const product = { name: "convertPixels", known: ["nside", "from", "to", "dtype"] } as const;
  return producing(product, [pixels], options, async (call, options, place) => {
    const { nside } = options;
    const [grid, { order }] = [checkGrid(nside, options.from, "from"), checkGrid(nside, options.to, "to")];
    const positions = acceptPixels(call, pixels, nside);
    await call.open();
    await lookUp(call, {
      name: `pixels to ${order}`,
      grid,
      positions,
      columns: [{ dtype: pixelTypeFor(call, nside, options.dtype) }],
      cost: 6,
      place,
      compute: (pixels, index) => [
        [new Pixels(pixels.n, order, isWide(nside)).indexOf(pixels.placeOf(index))],
      ],
    });
  });
}

/** Each pixel's neighbours to the SW, W, NW, N, NE, E, SE and S, on a new last axis, with -1 where there is none. */
export function neighbours(pixels: ArrayInput, options: PixelOptions): Promise<NDArray<PixelType>> {
  return producing({ name: "neighbours", known: INDEX }, [pixels], options, async (call, options, place) => {
    const grid = checkGrid(options.nside, options.order);
    const positions = acceptPixels(call, pixels, grid.nside);
    await call.open();
    const dtype = pixelTypeFor(call, grid.nside, options.dtype);
    const compute = (pixels: Pixels, index: Value): Value[][] => {
      const centre = pixels.placeOf(index);
      const around = STEPS.map((step) => neighbourOf(pixels.n, centre, step));
      return [
        around.map(({ place, exists }) => f`${exists} ? ${convert(pixels.indexOf(place), dtype)} : -1`),
      ];
    };
    const columns = [{ dtype, width: STEPS.length }];
    await lookUp(call, { name: "neighbours", grid, positions, columns, cost: 40, place, compute });
  });
}

/** The four pixels around each point (NW, NE, SW, SE) and their bilinear weights, on a new last axis. */
export function interpolationWeights(
  angles: Angles,
  options: InterpolationWeightsOptions,
): Promise<InterpolationWeights> {
  const product = {
    name: "interpolationWeights",
    known: INDEX,
    parts: ["indices", "weights"],
  } as const;
  return producing(product, [angles], options, async (call, { nside, order, dtype }, place) => {
    const [grid, positions] = [checkGrid(nside, order), acceptAngles(call, angles)];
    await call.open();
    await lookUp(call, {
      name: "bilinear weights",
      grid,
      positions,
      columns: [pixelTypeFor(call, nside, dtype), realType(call)].map((dtype) => ({ dtype, width: 4 })),
      cost: 40,
      place,
      compute(pixels, direction) {
        const taps = bilinearTaps(pixels, direction);
        return [taps.map(({ index }) => index), taps.map(({ weight }) => weight)];
      },
    });
  });
}
