// A job's output. Tasks write chunks in place, and the metadata that makes them an array comes last.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dtypeOf } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { Shape } from "../core/shapes.ts";
import type { ArraySource, HostArray } from "../core/source.ts";
import { explaining } from "../io/stores/files.node.ts";
import { joinKey } from "../io/stores/store.ts";
import { ZarrArray } from "../zarr/array.ts";
import type { Variable } from "../zarr/dataset.ts";
import {
  listDescriptions,
  METADATA_FILES,
  readAncestor,
  readCatalogue,
  writeCatalogue,
  writeDescription,
} from "../zarr/documents.ts";
import { defineGroup, enrol, formatAt, removeAll } from "../zarr/establish.ts";
import { ancestorsOf, type Place, placeWithin } from "../zarr/location.ts";
import type { DataTypeName } from "../zarr/metadata/data-types.ts";
import { checkAttributes } from "../zarr/metadata/define.ts";
import type { Attributes } from "../zarr/metadata/model.ts";
import { type PlannedSave, planSave, type SaveOptions, saveAt } from "../zarr/save.ts";
import { StoredArray } from "../zarr/stored.ts";
import { type AnyView, nameOf } from "../zarr/variables.ts";
import type { JobLayout, JobOutput } from "./job.ts";

export interface OutputArray {
  readonly name: string;
  readonly shape: Shape;
  readonly dtype?: DataTypeName;
  /** The view whose names, units and coordinates it takes. */
  readonly like?: AnyView;
  /** It has the very values of `like`, and so keeps their type, packing and chunks too. */
  readonly isCopy?: boolean;
  /** Unless the job gives a layout. */
  readonly layout?: JobLayout;
  /** In place of what `like` would give. */
  readonly labels?: SaveOptions;
}

/** Removes all that a folder holds, metadata first. It follows no links. */
export async function emptyFolder({ store, path }: Pick<Place, "store" | "path">): Promise<void> {
  const folder = store.pathOf?.(path);
  if (folder === undefined) return removeAll(store, path);
  const { files = [], folders = [] } = (await store.list?.(path)) ?? {};
  if (files.length + folders.length === 0) return;
  explaining("delete", folder, () => {
    for (const name of [...METADATA_FILES, ...readdirSync(folder)])
      rmSync(join(folder, name), { recursive: true, force: true, maxRetries: 3 });
  });
}

/** What a process that was killed in the middle of a write leaves. */
function removeTemporaries(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (/^\.nearfield-.*\.partial$/.test(entry.name)) rmSync(path, { recursive: true, force: true });
    else if (entry.isDirectory() && !entry.name.startsWith(".")) removeTemporaries(path);
  }
}

export class Output {
  #arrays: readonly OutputArray[] = [];
  /** What a group that was defined as such holds besides the tasks' arrays. */
  #rest: { readonly variables: readonly Variable[]; readonly attributes?: Attributes } | undefined;

  constructor(
    readonly place: Place,
    readonly given: JobOutput,
  ) {}

  /** False for a job that only keeps its record there. */
  get holdsArrays(): boolean {
    return this.#arrays.length > 0;
  }

  /** As for a command's output in memory: xarray opens only groups, and only arrays whose axes have names. */
  get #isGroup(): boolean {
    if (this.#rest) return true;
    const isNamed = this.#arrays[0].like?.stored.metadata.dimensionNames.some((name) => name !== null);
    return this.#arrays.length > 1 || (isNamed === true && !(this.place.ownsRoot && this.place.path !== ""));
  }

  /** Arrays that can be written, though they have no metadata in the store yet. */
  async define(arrays: readonly OutputArray[]): Promise<AnyView[]> {
    this.#arrays = arrays;
    const views: AnyView[] = [];
    for (const { place, metadata } of await this.#plan())
      views.push(new ZarrArray(await StoredArray.open(place, metadata)));
    return views;
  }

  /** Tasks write the variables that `fields` names, which gives their shapes and types. The others are coordinates. */
  defineGroup(
    variables: readonly Variable[],
    fields: Readonly<Record<string, HostArray>>,
    attributes?: Attributes,
  ): Promise<AnyView[]> {
    const isField = ({ name, source }: Variable): boolean => fields[name] === source;
    this.#rest = { variables: variables.filter((each) => !isField(each)), attributes };
    const taken = this.#rest.variables.find(({ name }) => Object.hasOwn(fields, name));
    if (taken)
      fail("INVALID_ARGUMENT", `A field cannot be called "${taken.name}", which describes the grid.`);
    return this.define(
      variables.filter(isField).map(({ name, options }) => {
        const { data, shape } = fields[name];
        return { name, shape, dtype: dtypeOf(data), layout: options as JobLayout, labels: options };
      }),
    );
  }

  /** Whatever is in the place now is either this job's or about to go, so only `publish` may look at it. */
  async #plan(isPublishing = false): Promise<(PlannedSave & { place: Place })[]> {
    const { given, place: top } = this;
    const format = await formatAt(top, given.format);
    const planned = [];
    for (const { name, shape, dtype, like, isCopy, layout, labels } of this.#arrays) {
      const own = this.#arrays.length === 1 && like ? nameOf(like) : name;
      const within = (group: Place): Place =>
        placeWithin({ ...group, unfinished: group.path, ownsRoot: true }, own);
      const place = this.#isGroup ? within(top) : top;
      const seen =
        this.#isGroup && !isPublishing ? within({ ...top, store: { ...NOTHING, id: top.store.id } }) : place;
      const { chunks, shards } =
        given.layouts?.[name] ?? (given.chunks || given.shards ? given : (layout ?? {}));
      const source =
        isCopy && like ? like : ({ shape, dtype, readRegion: async () => undefined } as ArraySource);
      const options = {
        ...labels,
        chunks,
        shards,
        codec: given.codec,
        format,
        dtype,
        like: isCopy ? undefined : like,
      };
      planned.push({ ...(await planSave(seen, source, options)), place });
    }
    return planned;
  }

  /** Takes the old output out of the groups above, whose consolidated metadata would go on showing it. */
  async withdraw(): Promise<void> {
    for (const ancestor of ancestorsOf(this.place)) {
      const group = await readAncestor(ancestor);
      const catalogue = group?.kind === "group" && (await readCatalogue(ancestor, group));
      if (!group || !catalogue) continue;
      for (const path of catalogue.keys())
        if (`${joinKey(ancestor.path, path)}/`.startsWith(`${this.place.path}/`)) catalogue.delete(path);
      await writeCatalogue(ancestor, group, catalogue);
    }
    await emptyFolder(this.place);
  }

  /** Doing it twice is harmless. */
  async publish(): Promise<void> {
    if (!this.holdsArrays) return;
    const { place } = this;
    const folder = place.store.pathOf?.(place.path);
    if (folder !== undefined) explaining("write", folder, () => removeTemporaries(folder));
    const planned = await this.#plan(true);
    for (const each of planned) await each.saveCoordinates({ overwrite: true });
    for (const each of planned) await writeDescription(each.place, each.metadata);
    const { format } = planned[0].metadata;
    for (const { name, source, options } of this.#rest?.variables ?? []) {
      const beside = placeWithin({ ...place, unfinished: place.path, ownsRoot: true }, name);
      await saveAt(beside, source, { ...options, format, overwrite: true });
    }
    if (this.#isGroup) {
      const group = defineGroup(
        format,
        checkAttributes({ ...this.#rest?.attributes, ...this.given.attributes }),
      );
      if (format === 2) await writeDescription(place, group);
      await writeCatalogue(place, group, await listDescriptions(place, true));
    }
    await enrol(place, format, this.#isGroup);
  }
}

const NOTHING = { isRemote: false, concurrency: 1, show: (key: string) => key, get: () => undefined };
