// Has jsroot turn a TTree's record into objects. It gets plain bytes: our decompression is faster, and verifies checksums.

import { dataViewOf } from "../../../core/bytes.ts";
import { sizeOf } from "../../../core/shapes.ts";
import { importJsroot } from "../../packages.ts";
import { damaged } from "../format.ts";
import type { MemberType, TTree } from "./branches.ts";
import type { FileRecord } from "./file.ts";

interface Member {
  readonly fName: string;
  readonly fTypeName: string;
  readonly fArrayDim?: number;
  readonly fArrayLength?: number;
  readonly fMaxIndex?: ArrayLike<number>;
}

interface TBuffer {
  readonly fFile: {
    extractStreamerInfos(buffer: TBuffer): void;
    readonly fStreamerInfos: {
      arr: { fName: string; fElements?: { arr: Member[] } }[];
    };
  };
  /** References within a record count from the start of its key. */
  fTagOffset: number;
  /** The bytes that are left. */
  remain(): number;
  readFastArray(length: number, type: number): unknown;
  readNdimArray(member: Member, readOne: unknown): unknown;
  classStreamer(object: object, className: string): void;
}

interface Jsroot {
  readonly TBuffer: new (bytes: DataView, position: number, file: unknown) => TBuffer;
  addUserStreamer(className: string, read: (buffer: TBuffer) => void): void;
  reconstructObject(className: string, object: DataView, classes: DataView): unknown;
}

export type TreeParser = (tree: FileRecord, classes: FileRecord) => { tree: TTree; memberType: MemberType };

const OUR_CLASS = "nearfield::Record";
const EMPTY_LIST = Uint8Array.of(0, 3, 0, 0);

export async function loadTreeParser(): Promise<TreeParser> {
  const jsroot = await importJsroot<Jsroot>();
  return (treeRecord, classes) =>
    silently(() => {
      const file = blankFile(jsroot);
      const bufferOf = (record: FileRecord): TBuffer => guardedBuffer(jsroot, record, file);
      file.extractStreamerInfos(bufferOf(classes));
      checkArrays(file.fStreamerInfos.arr.flatMap(({ fElements }) => fElements?.arr ?? []));
      const tree = {} as TTree;
      bufferOf(treeRecord).classStreamer(tree, treeRecord.key.className);
      const memberType: MemberType = (className, member) =>
        file.fStreamerInfos.arr
          .find(({ fName }) => fName === className)
          ?.fElements?.arr.find(({ fName }) => fName === member)?.fTypeName;
      return { tree, memberType };
    });
}

/** jsroot takes the memory for an array before it looks whether the values are there. */
function guardedBuffer(jsroot: Jsroot, { key, contents }: FileRecord, file: unknown): TBuffer {
  const buffer = new jsroot.TBuffer(dataViewOf(contents.slice()), 0, file);
  const { readFastArray, readNdimArray } = buffer;
  const checkRoom = (length: number): void => {
    if (length > buffer.remain()) damaged("an array in the description of its tree runs past its end");
  };
  buffer.fTagOffset = key.keyBytes;
  buffer.readFastArray = (length, type) => {
    checkRoom(length);
    return readFastArray.call(buffer, length, type);
  };
  buffer.readNdimArray = (member, readOne) => {
    const { fArrayDim = 0, fArrayLength = 0, fMaxIndex = [] } = member;
    checkRoom(fArrayDim > 0 ? sizeOf(Array.from(fMaxIndex).slice(0, fArrayDim)) : fArrayLength);
    return readNdimArray.call(buffer, member, readOne);
  };
  return buffer;
}

/** jsroot would fill the heap with so many axes before it read a byte. ROOT allows five. */
function checkArrays(members: readonly Member[]): void {
  if (members.some(({ fArrayDim = 0 }) => fArrayDim > 5))
    damaged("a class in it has an array of too many axes");
}

/** jsroot does not export its class of files, but shows one to the streamer of an object. */
function blankFile(jsroot: Jsroot): TBuffer["fFile"] {
  const buffers: TBuffer[] = [];
  jsroot.addUserStreamer(OUR_CLASS, (buffer) => buffers.push(buffer));
  jsroot.reconstructObject(OUR_CLASS, dataViewOf(EMPTY_LIST), dataViewOf(EMPTY_LIST));
  return buffers[0].fFile;
}

/** jsroot prints what it does not understand, and goes on. Its result is checked instead. */
function silently<T>(work: () => T): T {
  const { log, warn, error } = console;
  const ignore = (): void => {};
  Object.assign(console, { log: ignore, warn: ignore, error: ignore });
  try {
    return work();
  } finally {
    Object.assign(console, { log, warn, error });
  }
}
