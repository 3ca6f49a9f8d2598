// Reads `zarr.json`.
import { isRecord } from "../../core/checks.ts";
import type { Edges } from "../../core/indexing/grid.ts";
import { formatShape } from "../../core/shapes.ts";
import { describe } from "../../core/text.ts";
import { type DataType, formatTypeString, parseV3DataType } from "./data-types.ts";
import { parseFill } from "./fill.ts";
import {
  choiceIn,
  type Document,
  extentsIn,
  integerIn,
  invalid,
  listIn,
  objectIn,
  unsupported,
} from "./json.ts";
import type { ArrayMetadata, ChunkFormat, Metadata, ShardFormat } from "./model.ts";
import { FILTERS, isStage, parseStages } from "./stages.ts";
import { namesInAttributes, parseShape } from "./v2.ts";

type Named = [name: string, configuration: Document];

const GROUP_FIELDS = ["zarr_format", "node_type", "attributes", "consolidated_metadata"];
const ARRAY_FIELDS = [
  "shape",
  "data_type",
  "chunk_grid",
  "chunk_key_encoding",
  "fill_value",
  "codecs",
  "dimension_names",
  "storage_transformers",
];
const SERIALIZERS = ["bytes", "vlen-utf8", "sharding_indexed"];
const DEEPEST_SHARDS = 8;

function isOptional(value: unknown): boolean {
  return isRecord(value) && value.must_understand === false;
}

function namedIn(field: string, value: unknown): Named {
  if (typeof value === "string") return [value, {}];
  const { name, configuration } = objectIn(field, value);
  if (typeof name !== "string") invalid(`The name of ${field}`, "text", name);
  return [name, objectIn(`The configuration of ${name}`, configuration ?? {})];
}

function codecsIn(field: string, value: unknown): Named[] {
  return listIn(field, value).flatMap((codec): Named[] => {
    const [full, configuration] = namedIn(`each of ${field}`, codec);
    const name = full === "endian" ? "bytes" : full.replace(/^numcodecs\./, "");
    if (name === "transpose" || SERIALIZERS.includes(name) || isStage(name)) return [[name, configuration]];
    return isOptional(codec) ? [] : unsupported(`The codec ${describe(full)}`);
  });
}

function isBigEndian({ endian }: Document, swapWidth: number): boolean {
  return (
    choiceIn("The bytes codec's endian", endian ?? (swapWidth === 1 ? "little" : undefined), [
      "little",
      "big",
    ]) === "big"
  );
}

function parseEdges(value: unknown, length: number): Edges {
  if (!Array.isArray(value)) return [[integerIn("Each entry of chunk_shapes", value, 1), 1]];
  const edges = value.map(
    (edge) =>
      extentsIn("An edge of chunk_shapes", Array.isArray(edge) ? edge : [edge, 1], 1, 2) as [number, number],
  );
  const total = edges.reduce((sum, [extent, count]) => sum + extent * count, 0);
  return total >= Math.max(1, length)
    ? edges
    : invalid("The sum of an axis's chunk_shapes", `at least ${Math.max(1, length)}`, total);
}

function parseGrid([name, settings]: Named, shape: readonly number[]): Edges[] {
  if (name === "regular")
    return extentsIn("chunk_shape", settings.chunk_shape, 1, shape.length).map((extent) => [[extent, 1]]);
  if (name !== "rectilinear") unsupported(`The chunk grid ${describe(name)}`);
  choiceIn("The grid's kind", settings.kind, ["inline"]);
  return listIn("chunk_shapes", settings.chunk_shapes, shape.length).map((edges, axis) =>
    parseEdges(edges, shape[axis]),
  );
}

function parseIndex({ index_codecs, index_location = "end" }: Document): ShardFormat["index"] {
  const [first, ...rest] = codecsIn("index_codecs", index_codecs);
  if (first?.[0] !== "bytes" || rest.some(([name]) => name !== "crc32c"))
    unsupported("A shard index with codecs other than bytes and crc32c");
  return {
    atStart: choiceIn("index_location", index_location, ["start", "end"]) === "start",
    bigEndian: isBigEndian(first[1], 8),
    stages: parseStages(rest, 8),
  };
}

/** Walks a chain of codecs down through its shards. Transposes only change `order`, and so never cost a copy. */
class ChainParser {
  readonly shards: ShardFormat[] = [];
  #order: number[];

  constructor(
    readonly type: DataType,
    public edges: readonly Edges[],
  ) {
    this.#order = edges.map((_, axis) => axis);
  }

  parse(value: unknown): Pick<ChunkFormat, "order" | "stages" | "bigEndian"> {
    const codecs = codecsIn("codecs", value);
    const at = codecs.findIndex(([name]) => SERIALIZERS.includes(name));
    const takesArrays = ([name]: Named): boolean => name === "transpose" || FILTERS.includes(name);
    const [before, after] = [codecs.slice(0, at), codecs.slice(at + 1)];
    if (
      at < 0 ||
      !before.every(takesArrays) ||
      after.some((codec) => takesArrays(codec) || SERIALIZERS.includes(codec[0]))
    ) {
      const expected = "those for arrays, then exactly one that makes bytes, then those for bytes";
      invalid(
        "codecs",
        expected,
        codecs.map(([name]) => name),
      );
    }
    const filters = this.#takeTransposes(before);
    const [name, settings] = codecs[at];
    const { type } = this;
    const bigEndian = name === "bytes" && isBigEndian(settings, type.swapWidth);
    if (parseStages(filters, 0).length > 0 && (name !== "bytes" || bigEndian))
      unsupported(`The filter ${filters[0][0]} before this ${name} codec`);
    if (name === "sharding_indexed") return this.#enterShard(settings, after);
    if ((name === "vlen-utf8") !== (type.kind === "O")) unsupported(`The codec ${name} for ${type.name}`);
    return { order: this.#order, bigEndian, stages: parseStages([...filters, ...after], type.storedBytes) };
  }

  /** Gives the other codecs, with the dtype that format 3 may leave implied. */
  #takeTransposes(codecs: readonly Named[]): Named[] {
    const filters: Named[] = [];
    const dtype = formatTypeString(this.type);
    for (const [name, settings] of codecs) {
      if (name !== "transpose") {
        filters.push([name, { dtype, decode_dtype: dtype, ...settings }]);
        continue;
      }
      if (filters.some(([earlier]) => earlier === "delta")) unsupported("A transpose after a delta filter");
      const old = this.#order;
      const order = extentsIn("The transpose's order", settings.order, 0, old.length);
      if (!old.every((axis) => order.includes(axis)))
        invalid("The transpose's order", "a permutation of the axes", order);
      this.#order = order.map((axis) => old[axis]);
    }
    return filters;
  }

  #enterShard(settings: Document, after: readonly Named[]): ReturnType<ChainParser["parse"]> {
    if (this.shards.length === DEEPEST_SHARDS) unsupported(`Nesting shards more than ${DEEPEST_SHARDS} deep`);
    const order = this.#order;
    const transposed = extentsIn("The shard's chunk_shape", settings.chunk_shape, 1, order.length);
    const partShape = order.map((_, axis) => transposed[order.indexOf(axis)]);
    if (this.edges.some((edges, axis) => edges.some(([extent]) => extent % partShape[axis] !== 0))) {
      const shard = formatShape(this.edges.map(([[extent]]) => extent));
      invalid("The shape of the chunks in a shard", `one that divides the shard's ${shard}`, partShape);
    }
    this.shards.push({ partShape, order, index: parseIndex(settings), stages: parseStages(after, 1) });
    this.edges = partShape.map((extent) => [[extent, 1]]);
    return this.parse(settings.codecs);
  }
}

function parseKeys([name, { separator }]: Named): ArrayMetadata["keys"] {
  const isDefault = choiceIn("chunk_key_encoding", name, ["default", "v2"]) === "default";
  return {
    prefix: isDefault ? "c" : "",
    separator: choiceIn("separator", separator ?? (isDefault ? "/" : "."), [".", "/"]) as string,
  };
}

export function parseV3(document: Document): Metadata {
  choiceIn("zarr_format", document.zarr_format, [3]);
  const kind = choiceIn("node_type", document.node_type, ["array", "group"] as const);
  for (const [field, value] of Object.entries(document)) {
    const isKnown = GROUP_FIELDS.includes(field) || (kind === "array" && ARRAY_FIELDS.includes(field));
    if (!isKnown && !isOptional(value)) unsupported(`The field ${describe(field)}`);
  }
  const attributes = objectIn("attributes", document.attributes ?? {});
  if (kind === "group") return { kind, format: 3, document, attributes };

  if (!listIn("storage_transformers", document.storage_transformers ?? []).every(isOptional))
    unsupported("A storage transformer");
  const shape = parseShape(document.shape);
  const type = parseV3DataType(...namedIn("data_type", document.data_type));
  const grid = namedIn("chunk_grid", document.chunk_grid);
  const edges = parseGrid(grid, shape);
  const chain = new ChainParser(type, edges);
  const chunk = {
    ...chain.parse(document.codecs),
    type,
    fill: parseFill(document.fill_value, type),
    hasFill: true,
  };
  const names = document.dimension_names && listIn("dimension_names", document.dimension_names, shape.length);
  return {
    kind,
    format: 3,
    document,
    attributes,
    shape,
    edges,
    isRectilinear: grid[0] === "rectilinear",
    shards: chain.shards,
    chunk,
    keys: parseKeys(namedIn("chunk_key_encoding", document.chunk_key_encoding)),
    dimensionNames: Array.isArray(names)
      ? names.map((name) =>
          name === null || typeof name === "string"
            ? name
            : invalid("Each dimension's name", "text or null", name),
        )
      : namesInAttributes(attributes, shape.length),
  };
}
