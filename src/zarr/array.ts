import { checkInteger, refuse } from "../core/checks.ts";
import type { DType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { GridAxis } from "../core/indexing/grid.ts";
import { axisNamed, termsOf } from "../core/indexing/parse.ts";
import { selectBlocks, selectRegion } from "../core/indexing/select.ts";
import type { Selection } from "../core/indexing/terms.ts";
import { identity } from "../core/indexing/transform.ts";
import { checkOptions } from "../core/options.ts";
import { formatShape, type Shape, sameShape } from "../core/shapes.ts";
import {
  announce,
  changing,
  checkDescription,
  checkWritable,
  readDescription,
  writeDescription,
} from "./documents.ts";
import type { TransferOptions } from "./engine/job.ts";
import { Layout } from "./engine/layout.ts";
import type { ZarrDType } from "./metadata/data-types.ts";
import { type ChunkShape, checkAttributes, formatEdges } from "./metadata/define.ts";
import { type FillValue, scalarOf } from "./metadata/fill.ts";
import { type Document, formatDocument } from "./metadata/json.ts";
import type { ArrayMetadata, Attributes } from "./metadata/model.ts";
import { type StoredArray, targetOf } from "./stored.ts";
import type { ZarrValue } from "./values.ts";
import { checkTransfer, TRANSFER_OPTIONS, ZarrView } from "./view.ts";

function chunkShapeOf(grid: readonly GridAxis[]): ChunkShape {
  return grid.map((axis) =>
    axis.isRegular
      ? axis.extentOf(0)
      : Array.from({ length: axis.count }, (_, chunk) => axis.extentOf(chunk)),
  );
}

/** A rectilinear grid's list of edges must still cover each axis, and grows by repeating its last. */
function withShape({ document, isRectilinear, edges }: ArrayMetadata, shape: Shape): Document {
  if (!isRectilinear) return { ...document, shape };
  const grid = document.chunk_grid as { configuration: { chunk_shapes: unknown[] } };
  const chunk_shapes = grid.configuration.chunk_shapes.map((given, axis) => {
    const lacking = edges[axis].reduce((rest, [extent, count]) => rest - extent * count, shape[axis]);
    const [extent, count] = edges[axis][edges[axis].length - 1];
    return Array.isArray(given) && lacking > 0
      ? formatEdges(edges[axis].with(-1, [extent, count + Math.ceil(lacking / extent)]))
      : given;
  });
  return {
    ...document,
    shape,
    chunk_grid: { ...grid, configuration: { ...grid.configuration, chunk_shapes } },
  };
}

/** What the decoder was built from. */
function encodingOf({
  document: { shape: _, attributes: __, chunk_grid: ___, ...rest },
}: ArrayMetadata): string {
  return String(formatDocument(rest));
}

export interface AppendOptions extends TransferOptions {
  /** The number or name of the axis that grows; the first by default. */
  readonly axis?: number | string;
}

/** A whole stored array: the view that has not been sliced, and whose shape and attributes can change. */
export class ZarrArray<D extends ZarrDType = DType> extends ZarrView<D> {
  /** Tells it from a group. */
  readonly kind = "array";

  /** @internal */
  constructor(stored: StoredArray) {
    super(stored, identity(stored.metadata.shape));
  }

  /** @internal */
  protected override get isWhole(): boolean {
    return true;
  }

  /** The version of Zarr that it is stored in. */
  get format(): 2 | 3 {
    return this.stored.metadata.format;
  }

  /** Of the innermost chunks. On a rectilinear grid an axis has a list. */
  get chunks(): ChunkShape {
    return chunkShapeOf(this.stored.layout.grid);
  }

  /** The shape of what is stored under one key, if that holds several chunks. */
  get shards(): ChunkShape | undefined {
    return this.stored.metadata.shards.length > 0 ? chunkShapeOf(this.stored.layout.outerGrid) : undefined;
  }

  /** What a missing chunk holds. Where format 2 has null, it holds zeros. */
  get fillValue(): FillValue | null {
    const { fill, type, hasFill } = this.stored.metadata.chunk;
    return hasFill ? scalarOf(fill, type) : null;
  }

  /** `zarr.json` or `.zarray`, as read. */
  get metadata(): Readonly<Record<string, unknown>> {
    return structuredClone(this.stored.metadata.document);
  }

  /** Integers and slices count chunks, or shards where there are any. */
  blocks(selection: Selection): ZarrView<D> {
    return this.through(
      selectBlocks(termsOf(selection, this.dimensionNames).terms, this.stored.layout.outerGrid),
    );
  }

  /** Starts from the store's metadata, which another handle may have changed, and publishes the new last. */
  async #change(
    work: (old: Layout, revise: (shape: Shape, attributes?: Attributes) => Layout) => Promise<Layout>,
  ): Promise<void> {
    const { stored } = this;
    const { place } = stored;
    checkWritable(place.store);
    const change = async (): Promise<void> => {
      const description = await readDescription(place);
      const old = description && checkDescription(place, description);
      if (old?.kind !== "array" || encodingOf(old) !== encodingOf(stored.metadata))
        fail("FILE_ACCESS", `${stored.shown} was removed or replaced after it was opened. Open it again.`);
      const layout = await work(new Layout(old, place.path), (shape, attributes = old.attributes) => {
        const document = { ...withShape(old, shape), ...(old.format === 3 && { attributes }) };
        return new Layout(
          checkDescription(place, { ...old, document, attributes }) as ArrayMetadata,
          place.path,
        );
      });
      await writeDescription(place, layout.metadata);
      stored.layout = layout;
      this.adopt(identity(layout.metadata.shape), layout.metadata.dimensionNames);
    };
    await stored.withoutWrites(() => changing(place, change));
    await announce(place);
  }

  /** Merges these in. One that is undefined is removed. */
  async setAttributes(changes: Attributes): Promise<void> {
    checkAttributes(changes);
    return this.#change(async ({ metadata }, revise) =>
      revise(metadata.shape, checkAttributes({ ...metadata.attributes, ...changes })),
    );
  }

  /** What is cut off is cleared, so that growing again gives the fill value. An older view that reaches past the new end fails. */
  async resize(shape: readonly number[]): Promise<void> {
    if (!Array.isArray(shape) || shape.length !== this.shape.length)
      refuse("The new shape", `a list of ${this.shape.length}`, shape);
    const wanted = Array.from(shape, (extent) => checkInteger("Each entry of the new shape", extent));
    return this.#change(async (old, revise) => {
      const layout = revise(wanted);
      const kept = [...old.metadata.shape];
      const fill = { shape: [], fetch: () => old.metadata.chunk.fill };
      for (const [axis, extent] of wanted.entries()) {
        if (extent >= kept[axis]) continue;
        const cut = selectRegion({
          start: kept.map(() => 0).with(axis, extent),
          shape: kept.with(axis, kept[axis] - extent),
        });
        await this.stored.writeOn(old, targetOf(cut), fill, {}, true);
        kept[axis] = extent;
      }
      return layout;
    });
  }

  /** Grows the array along one axis. The new shape is stored only after the values. */
  async append(value: ZarrValue | ZarrView<ZarrDType>, options: AppendOptions = {}): Promise<void> {
    checkOptions("append", options, ["axis", ...TRANSFER_OPTIONS]);
    checkTransfer(options);
    const { axis: given = 0 } = options;
    const rank = this.shape.length;
    if (rank === 0) fail("INVALID_ARGUMENT", "An array with no axes cannot be appended to.");
    const axis =
      typeof given === "string"
        ? axisNamed(given, this.dimensionNames)
        : (checkInteger("axis", given, -rank, rank - 1) + rank) % rank;
    const accepted = this.accept(value);
    const cells = await accepted.fetch();
    // One slab may come without its axis.
    const added = accepted.shape.length === rank - 1 ? accepted.shape.toSpliced(axis, 0, 1) : accepted.shape;
    return this.#change(async ({ metadata: { shape } }, revise) => {
      if (added.length !== rank || !sameShape(added.with(axis, 0), shape.with(axis, 0)))
        fail(
          "SHAPE_MISMATCH",
          `A value of shape ${formatShape(accepted.shape)} cannot be appended along axis ${axis} of shape ${formatShape(shape)}.`,
        );
      const layout = revise(shape.with(axis, shape[axis] + added[axis]));
      const end = selectRegion({ start: shape.map(() => 0).with(axis, shape[axis]), shape: added });
      await this.stored.writeOn(layout, targetOf(end), { shape: added, fetch: () => cells }, options);
      return layout;
    });
  }
}
