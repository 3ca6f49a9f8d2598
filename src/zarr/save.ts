// Stores any array as a new one, with the names, attributes and coordinates of the view that it comes from.
import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { formatShape, sameShape } from "../core/shapes.ts";
import { type ArrayInput, acceptInput, isArraySource } from "../core/source.ts";
import { ZarrArray } from "./array.ts";
import { findCoordinates } from "./cf/coordinates.ts";
import { fillValueOf, formatFillAttribute, packingOf, withoutPacking } from "./cf/packing.ts";
import { copyInto } from "./copy.ts";
import { checkDescription, readAncestor, readDescription, writeDescription } from "./documents.ts";
import type { TransferOptions } from "./engine/job.ts";
import { checkVacancy, establish, type Founding, formatAt } from "./establish.ts";
import { ancestorsOf, type Place, placeWithin } from "./location.ts";
import { type DataTypeName, dataTypeNamed, type ZarrDType } from "./metadata/data-types.ts";
import { type ArrayDefinition, defineArray, type LayoutOptions } from "./metadata/define.ts";
import { scalarOf } from "./metadata/fill.ts";
import { type ArrayMetadata, DIMENSIONS_ATTRIBUTE } from "./metadata/model.ts";
import { StoredArray } from "./stored.ts";
import { joinKey } from "./stores/store.ts";
import { ZarrView } from "./view.ts";

export type Saved = ArrayInput | ZarrView<ZarrDType>;

export interface SaveOptions extends LayoutOptions, Founding, TransferOptions {
  /** Converts to this. */
  readonly dtype?: DataTypeName;
  /** The view that the values were computed from, whose names, units and coordinates they take. */
  readonly like?: ZarrView<ZarrDType>;
}

type Inherited = Partial<ArrayDefinition>;

/** They name other arrays that are not carried along, or hold figures of the whole of the old one. */
const STALE_ATTRIBUTES = [
  DIMENSIONS_ATTRIBUTE,
  "_FillValue",
  "coordinates",
  "bounds",
  "actual_range",
  "_ChunkSizes",
];

/** xarray needs a name for every axis. */
function namesOf({ dimensionNames }: ZarrView<ZarrDType>, always = false): string[] | undefined {
  return always || dimensionNames.some((name) => name !== null)
    ? dimensionNames.map((name, axis) => name ?? `dim_${axis}`)
    : undefined;
}

function attributesOf(view: ZarrView<ZarrDType>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(view.attributes).filter(([name]) => !STALE_ATTRIBUTES.includes(name)),
  );
}

/** A copy keeps its type and its meaning of "missing", which the two formats spell differently. */
function inheritCopy(view: ZarrView<ZarrDType>, format: 2 | 3, isNamed: boolean): Inherited {
  const { metadata, layout } = view.stored;
  const attributes = attributesOf(view);
  if (view.decoding) return { dtype: view.type.name, attributes, fillValue: Number.NaN };
  const { type, fill, hasFill } = metadata.chunk;
  const missing = fillValueOf(metadata);
  if (missing !== undefined && (format === 3 || !isNamed))
    attributes._FillValue = format === 3 ? formatFillAttribute(missing, type) : missing;
  const fillValue = format === 2 && isNamed ? missing : hasFill ? scalarOf(fill, type) : undefined;
  const keepsGrid =
    sameShape(view.shape, metadata.shape) &&
    layout.grid.every(({ isRegular }, axis) => isRegular && view.transform.origins[axis] === axis);
  return {
    dtype: type.name,
    attributes,
    fillValue,
    chunks: keepsGrid ? layout.grid.map((axis) => axis.extentOf(0)) : undefined,
  };
}

/** What was computed from values that were still packed is in no known units. */
function inheritResult(like: ZarrView<ZarrDType>): Inherited {
  const packing = like.decoding ? undefined : packingOf(like.stored.metadata);
  const isScaled = packing && (packing.scale !== 1 || packing.offset !== 0);
  return { attributes: { ...withoutPacking(attributesOf(like)), ...(isScaled && { units: undefined }) } };
}

function defineFor(
  source: Saved,
  options: SaveOptions,
  format: 2 | 3,
  names: ArrayDefinition["dimensionNames"],
  coordinates: readonly string[],
): ArrayMetadata {
  const { like } = options;
  const own = isArraySource(source) ? source : acceptInput("The array", source);
  const type = dataTypeNamed(options.dtype ?? own.dtype);
  const isCopy = source instanceof ZarrView && !like;
  const converts = isCopy && options.dtype !== undefined && options.dtype !== source.type.name;
  if (converts && !source.decoding && packingOf(source.stored.metadata))
    fail(
      "INVALID_ARGUMENT",
      `${source.stored.shown} has packed or missing values, so convert its decoded() view.`,
    );
  const inherited =
    like || converts
      ? inheritResult(like ?? (source as ZarrView))
      : isCopy
        ? inheritCopy(source, format, names !== undefined)
        : {};
  return defineArray({
    ...options,
    format,
    shape: own.shape,
    dtype: options.dtype ?? inherited.dtype ?? type.name,
    chunks: options.chunks ?? (options.shards ? undefined : inherited.chunks),
    fillValue:
      options.fillValue === undefined
        ? (inherited.fillValue ?? (names && !isCopy && type.kind === "f" ? Number.NaN : undefined))
        : options.fillValue,
    dimensionNames: names,
    attributes: {
      ...inherited.attributes,
      coordinates: coordinates.join(" ") || undefined,
      ...options.attributes,
    },
  });
}

function store(
  place: Place,
  metadata: ArrayMetadata,
  source: Saved,
  options: SaveOptions,
): Promise<ArrayMetadata> {
  return establish(place, options.overwrite, async (draft) => {
    await copyInto(new ZarrArray(await StoredArray.open(draft, metadata)), source, options);
    await writeDescription(draft, metadata);
    return metadata;
  });
}

/** False if the place is free. Fails if other values are there, which the group's arrays would be taken to share. */
async function holdsAlready(place: Place, coordinate: ZarrView<ZarrDType>): Promise<boolean> {
  const description = await readDescription(place);
  if (!description) return false;
  const found = checkDescription(place, description);
  if (
    found.kind === "array" &&
    sameShape(found.shape, coordinate.shape) &&
    found.attributes.units === coordinate.attributes.units
  ) {
    const [theirs, ours] = await Promise.all([
      new ZarrArray(await StoredArray.open(place, found)).read(),
      coordinate.read(),
    ]);
    if ((ours.data as unknown[]).every((value, n) => Object.is(value, theirs.data[n]))) return true;
  }
  return fail(
    "FILE_ACCESS",
    `${place.store.show(place.path)} holds other coordinates than the new array has. Save it in another group.`,
  );
}

/** Away from a folder the old array goes before the new is written, so it cannot be the source too. */
export function checkApart({ store, path }: Place, sources: readonly unknown[]): void {
  for (const source of sources) {
    if (!(source instanceof ZarrView) || store.draft) continue;
    if (
      `${joinKey(source.stored.store.id, source.stored.place.path)}/`.startsWith(
        `${joinKey(store.id, path)}/`,
      )
    )
      fail(
        "INVALID_ARGUMENT",
        `${store.show(path)} cannot be replaced by values that are read from it. Save them elsewhere, or read() them first.`,
      );
  }
}

export interface PlannedSave {
  readonly metadata: ArrayMetadata;
  /** Stores the coordinates that are not beside it yet. */
  saveCoordinates(options: Pick<SaveOptions, "signal" | "overwrite">): Promise<void>;
}

/** What saving would make. It writes nothing, and reads none of the source's values. */
export async function planSave(place: Place, source: Saved, options: SaveOptions): Promise<PlannedSave> {
  const { like = source instanceof ZarrView ? source : undefined } = options;
  if (like !== undefined && !(like instanceof ZarrView)) refuse("like", "a Zarr array or view", like);
  const { shape } = isArraySource(source) ? source : acceptInput("The array", source);
  if (like && !sameShape(like.shape, shape))
    fail(
      "SHAPE_MISMATCH",
      `The array has shape ${formatShape(shape)}, but like has ${formatShape(like.shape)}.`,
    );
  const [parent] = ancestorsOf(place);
  const inGroup =
    parent !== undefined &&
    (place.ownsRoot || parent.path !== "" || (await readAncestor(parent))?.kind === "group");
  const format = await formatAt(place, options.format);

  const found =
    like && inGroup && !options.dimensionNames
      ? await findCoordinates(like.stored, like.transform, options.signal)
      : [];
  const names = options.dimensionNames ?? (like && namesOf(like, found.length > 0));
  const coordinates = found.filter(({ name }) => placeWithin(parent, name).path !== place.path);
  const auxiliary = coordinates.map(({ name }) => name).filter((name) => !names?.includes(name));
  const metadata = defineFor(source, options, format, names, auxiliary);
  const pending: [Place, ArrayMetadata, ZarrView][] = [];
  for (const { name, stored, transform, axes } of coordinates) {
    // In its own order of axes, so that arrays which order theirs differently can share it.
    const order = [...axes.keys()].sort((a, b) => transform.origins[a] - transform.origins[b]);
    const [beside, view] = [placeWithin(parent, name), new ZarrView(stored, transform).transpose(order)];
    if (!(await holdsAlready(beside, view)))
      pending.push([
        beside,
        defineFor(
          view,
          {},
          format,
          order.map((n) => names?.[axes[n]] ?? null),
          [],
        ),
        view,
      ]);
  }
  return {
    metadata,
    async saveCoordinates(own) {
      for (const each of pending) await store(...each, own);
    },
  };
}

export async function saveAt(place: Place, source: Saved, options: SaveOptions): Promise<ZarrArray> {
  await checkVacancy(place, options.overwrite);
  checkApart(place, [source]);
  const { metadata, saveCoordinates } = await planSave(place, source, options);
  await store(place, metadata, source, options);
  await saveCoordinates({ signal: options.signal });
  return new ZarrArray(await StoredArray.open(place, metadata));
}
