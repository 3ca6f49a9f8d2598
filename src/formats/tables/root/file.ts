// A ROOT file's directories and keys.
import { dataViewOf, decodeText } from "../../../core/bytes.ts";
import { fail } from "../../../core/errors.ts";
import { FRESH } from "../../arena.ts";
import type { Input } from "../../ranges.ts";
import { damaged } from "../format.ts";
import { unzip } from "./compression.ts";

/** The label before every record of the file. */
export interface Key {
  /** The whole record's position and size, the size of this label, and that of the contents once they are unzipped. */
  readonly at: number;
  readonly bytes: number;
  readonly keyBytes: number;
  readonly size: number;
  readonly cycle: number;
  readonly className: string;
  readonly name: string;
}

export interface FileRecord {
  readonly key: Key;
  readonly contents: Uint8Array;
}

export interface RootFile {
  /** The latest of each object, by its path. */
  readonly keys: ReadonlyMap<string, Key>;
  /** The position of the record that describes the file's classes. */
  readonly classesAt: number;
}

const MOST_DIRECTORIES = 10_000;

/** Reads ROOT's big-endian fields in turn. */
export class Fields {
  at = 0;
  readonly #view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.#view = dataViewOf(bytes);
  }

  number(bytes: 1 | 2 | 4 | 8): number {
    const [view, { at }] = [this.#view, this];
    this.at += bytes;
    if (bytes === 8) return Number(view.getBigInt64(at));
    return bytes === 4 ? view.getInt32(at) : bytes === 2 ? view.getUint16(at) : view.getUint8(at);
  }

  skip(bytes: number): this {
    this.at += bytes;
    return this;
  }

  text(): string {
    const short = this.number(1);
    const length = short === 255 ? this.number(4) >>> 0 : short;
    return decodeText(this.bytes.subarray(this.at, this.skip(length).at), "utf-8");
  }

  key(): Key {
    const [bytes, width, size] = [this.number(4), positionWidth(this.number(2)), this.number(4)];
    const [keyBytes, cycle, at] = [this.skip(4).number(2), this.number(2), this.number(width)];
    const [className, name] = [this.skip(width).text(), this.text(), this.text()];
    return { at, bytes, keyBytes, size, cycle, className, name };
  }
}

/** Records of large files add 1000 to their version. */
function positionWidth(version: number): 4 | 8 {
  return version > 1000 ? 8 : 4;
}

export async function openRootFile(input: Input): Promise<RootFile> {
  const header = new Fields(await input.read(0, 64)).skip(4);
  const width = header.number(4) >= 1_000_000 ? 8 : 4;
  const [start, end] = [header.number(4), header.number(width)];
  if (end > input.size)
    fail("INVALID_FILE", `The file is cut short: it should have ${end} bytes, but has ${input.size}.`);
  const [nameBytes, classesAt] = [header.skip(width + 8).number(4), header.skip(5).number(width)];
  const keys = new Map<string, Key>();
  const directories = [{ path: "", at: start + nameBytes }];
  for (const { path, at } of directories) {
    const directory = new Fields(await input.read(at, 42));
    const seekWidth = positionWidth(directory.number(2));
    const [listBytes, listAt] = [
      directory.skip(8).number(4),
      directory.skip(4 + 2 * seekWidth).number(seekWidth),
    ];
    if (listAt === 0) fail("INVALID_FILE", "The file has no list of its contents: it was never closed.");
    const list = new Fields(await input.read(listAt, listBytes));
    list.at = list.key().keyBytes;
    for (let left = list.number(4); left > 0; left--) {
      const key = list.key();
      if (key.className.startsWith("TDirectory"))
        directories.push({ path: `${path}${key.name}/`, at: key.at + key.keyBytes });
      else if (key.cycle >= (keys.get(path + key.name)?.cycle ?? 0)) keys.set(path + key.name, key);
    }
    if (directories.length > MOST_DIRECTORIES || path.length > 4096) damaged("its directories never end");
  }
  return { keys, classesAt };
}

export async function readRecord(input: Input, at: number): Promise<FileRecord> {
  const record = await input.read(at, new Fields(await input.read(at, 4)).number(4));
  const key = new Fields(record).key();
  return { key, contents: await unzip(record.subarray(key.keyBytes), key.size, FRESH) };
}
