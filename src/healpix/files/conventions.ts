// How Zarr stores say that an array is HEALPix: nextGEMS's and CF's grid mappings, and xdggs's coordinate or group.
import { isRecord } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { companionsOf, findCoordinates, findNamed } from "../../zarr/coordinates.ts";
import { readAncestor } from "../../zarr/documents.ts";
import { ancestorsOf } from "../../zarr/location.ts";
import type { Attributes } from "../../zarr/metadata/model.ts";
import type { AnyView } from "../../zarr/variables.ts";
import { ZarrView } from "../../zarr/view.ts";
import { type HealpixGrid, isXy, ORDERS, type Order } from "../grid.ts";
import { FRAMES, type HealpixMap, POLARIZATIONS } from "./map.ts";

type Scheme = Order | "nuniq" | "zuniq";

/** What a map's directions and signs refer to. */
export type Reference = Pick<HealpixMap, "frame" | "polarization">;

/** What the metadata says. Whatever it leaves out is undefined. */
export interface Statement extends Reference {
  readonly isHealpix: boolean;
  readonly nside?: number;
  readonly scheme?: Scheme;
  readonly hasEllipsoid: boolean;
  readonly axis: number;
  /** The indices of the pixels along that axis. */
  readonly cells?: AnyView;
}

const DGGS_CONVENTION = {
  uuid: "7b255807-140c-42ca-97f6-7a1cfecdbc38",
  name: "dggs",
  schema_url: "https://raw.githubusercontent.com/zarr-conventions/dggs/refs/tags/v1/schema.json",
  spec_url: "https://github.com/zarr-conventions/dggs/blob/v1/README.md",
  description: "Discrete Global Grid Systems convention for zarr",
};
const CELL_NAMES = ["cell", "cells", "cell_ids", "healpix_index"];

const isHealpix = (name: unknown): boolean => typeof name === "string" && name.toLowerCase() === "healpix";
/** Attributes that came through netCDF may be lists of one. */
const scalar = (value: unknown): unknown =>
  Array.isArray(value) && value.length === 1 ? value[0] : (value ?? undefined);

export async function statementOf(view: AnyView): Promise<Statement> {
  const { place, metadata } = view.stored;
  const [parent] = ancestorsOf(place);
  const group = parent && (await readAncestor(parent));
  const mappings = [view.attributes];
  for (const name of group ? new Set([...companionsOf(metadata, ["grid_mapping"]), "crs"]) : [])
    mappings.push((await findNamed(view.stored, name))?.metadata.attributes ?? {});
  const mapping = mappings.find(({ grid_mapping_name: name }) => isHealpix(name));
  const dggs = [view.attributes.dggs, group?.attributes.dggs]
    .filter(isRecord)
    .find(({ name }) => isHealpix(name));
  if (dggs && (dggs.compression ?? "none") !== "none")
    fail(
      "INVALID_FILE",
      `The cell indices have the compression ${describe(dggs.compression)}; only "none" can be read.`,
    );

  const names = [dggs?.coordinate, ...CELL_NAMES, ...companionsOf(metadata), ...view.dimensionNames].filter(
    (name) => typeof name === "string",
  );
  const found = (await findCoordinates(view.stored, view.transform, undefined, names)).filter(
    ({ stored }) => stored.metadata.shape.length === 1,
  );
  const index = found.find(({ name, stored }) => {
    const { standard_name, grid_name } = stored.metadata.attributes;
    return (
      name === dggs?.coordinate ||
      standard_name === "healpix_index" ||
      isHealpix(grid_name) ||
      CELL_NAMES.includes(name)
    );
  });
  const cells = index && new ZarrView(index.stored, index.transform);
  const xdggs = isHealpix(cells?.attributes.grid_name) ? cells?.attributes : undefined;

  const stated = [mapping, dggs, xdggs].filter((each) => each !== undefined);
  const level = (value: unknown): number | undefined =>
    scalar(value) === undefined ? undefined : 2 ** Number(scalar(value));
  const nsides = stated.flatMap((each) => [
    ...[each.healpix_nside, each.nside]
      .map(scalar)
      .map((nside) => (nside === undefined ? nside : Number(nside))),
    ...(each === xdggs ? [each.level, each.order, each.resolution, each.depth] : [each.refinement_level]).map(
      level,
    ),
  ]);
  const schemes = stated.flatMap((each) => [
    each.healpix_order,
    each.nearfield_order,
    each.indexing_scheme,
    each.nest === undefined ? undefined : each.nest ? "nest" : "ring",
  ]);
  const axis = [dggs?.spatial_dimension, cells?.dimensionNames[0], ...CELL_NAMES]
    .map((name) => view.dimensionNames.indexOf(name as string))
    .find((at) => at >= 0);
  return {
    isHealpix: stated.length > 0,
    nside: agreed("nside", nsides),
    // Only xdggs defines a default.
    scheme: agreed("the ordering", schemes.map(schemeNamed)) ?? (xdggs && "NEST"),
    frame: FRAMES.find((frame) => frame === mapping?.frame),
    polarization: POLARIZATIONS.find((each) => each === mapping?.polarization),
    hasEllipsoid: stated.some((each) =>
      Boolean(each.ellipsoid ?? each.inverse_flattening ?? each.semi_minor_axis),
    ),
    axis: axis ?? view.shape.length - 1,
    cells,
  };
}

function agreed<T>(what: string, claims: readonly (T | undefined)[]): T | undefined {
  const distinct = [...new Set(claims)].filter((claim) => claim !== undefined);
  if (distinct.length > 1)
    fail("INVALID_FILE", `The metadata contradicts itself: it gives ${what} as ${distinct.join(" and ")}.`);
  return distinct[0];
}

function schemeNamed(name: unknown): Scheme | undefined {
  if (scalar(name) === undefined) return undefined;
  const spelt = String(scalar(name))
    .toUpperCase()
    .replace(/^NESTED$/, "NEST");
  return (
    [...ORDERS, "nuniq" as const, "zuniq" as const].find((scheme) => scheme.toUpperCase() === spelt) ??
    fail(
      "INVALID_FILE",
      `The ordering ${describe(name)} is unknown: it must be nested, ring, nuniq or zuniq.`,
    )
  );
}

/** The attributes of `crs`, of the coordinate `cell` and of the group, in every convention that can describe the grid. */
export function attributesFor(
  { nside, order }: HealpixGrid,
  { frame, polarization }: Reference,
): Record<"crs" | "cell" | "group", Attributes> {
  // Readers take any healpix_order but "nest" for RING, so an XY order must not stand there.
  const ordering = isXy(order) ? { nearfield_order: order } : { healpix_order: order.toLowerCase() };
  // No convention has a word for the sky's frames, and a store without one is of the Earth.
  const celestial = frame && frame !== "geographic" && { frame };
  const crs = {
    grid_mapping_name: "healpix",
    healpix_nside: nside,
    ...ordering,
    ...celestial,
    ...(polarization && { polarization }),
  };
  const level = Math.log2(nside);
  if (isXy(order) || !Number.isInteger(level)) return { crs, cell: {}, group: {} };
  const scheme = { indexing_scheme: order === "NEST" ? "nested" : "ring" };
  return {
    crs: { ...crs, ...scheme, refinement_level: level },
    cell: { standard_name: "healpix_index", grid_name: "healpix", level, ...scheme },
    group: {
      zarr_conventions: [DGGS_CONVENTION],
      dggs: {
        name: "healpix",
        refinement_level: level,
        ...scheme,
        spatial_dimension: "cell",
        coordinate: "cell",
        compression: "none",
      },
    },
  };
}
