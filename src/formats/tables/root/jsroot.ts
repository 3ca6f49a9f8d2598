// Has jsroot turn a TTree's record into objects. It gets plain bytes: our decompression is faster, and verifies checksums.

import { dataViewOf } from "../../../core/bytes.ts";
import { sizeOf } from "../../../core/shapes.ts";
import { importJsroot } from "../../packages.ts";
import { damaged } from "../format.ts";
import type { TTree } from "./branches.ts";
import { Classes, type ClassInfo, type Member } from "./classes.ts";
import type { FileRecord } from "./file.ts";

interface Version {
  nowarning?: boolean;
}

interface TFile {
  fStreamerInfos: { arr: ClassInfo[] };
  findStreamerInfo(...keys: unknown[]): ClassInfo | null;
  /** What reads each member of a class, in turn. */
  getStreamer(
    className: string,
    version: Version,
    info?: ClassInfo,
    isPlain?: boolean,
  ): { name: string; func(buffer: TBuffer, object: object): void }[] | null;
}

interface TBuffer {
  readonly fFile: TFile;
  /** The position. */
  readonly o: number;
  /** References within a record count from the start of its key. */
  fTagOffset: number;
  /** The bytes that are left. */
  remain(): number;
  readVersion(): Version;
  readClass(): unknown;
  getMappedClass(tag: number): string | -1;
  checkByteCount(version: Version): boolean;
  readFastArray(length: number, type: number): unknown;
  readNdimArray(member: Member, readOne: unknown): unknown;
  classStreamer<T extends object>(object: T, className: string): T;
}

interface Jsroot {
  readonly TBuffer: new (bytes: DataView, position: number, file: unknown) => TBuffer;
  addUserStreamer(className: string, read: (buffer: TBuffer) => void): void;
  reconstructObject(className: string, object: DataView, classes: DataView): unknown;
}

export type TreeParser = (tree: FileRecord, classes: FileRecord) => { tree: TTree; classes: Classes };

const OUR_CLASS = "nearfield::Record";
const EMPTY_LIST = Uint8Array.of(0, 3, 0, 0);
const TAG = { hasSize: 0x40000000, isClass: 0x80000000, newClass: 0xffffffff };
/** The codes of the members that trees, branches and leaves have: numbers, a few arrays, and objects. */
const isTreeMember = (code: number): boolean =>
  code < 20 || [43, 44, 48, 56].includes(code) || (code > 60 && code < 70);

export async function loadTreeParser(): Promise<TreeParser> {
  const jsroot = await importJsroot<Jsroot>();
  return (treeRecord, classes) => {
    const file = quietFile(blankFile(jsroot));
    const bufferOf = (record: FileRecord): TBuffer =>
      quietBuffer(guardedBuffer(jsroot, record, file), record);
    file.fStreamerInfos = bufferOf(classes).classStreamer({ arr: [] }, "TList");
    const infos = file.fStreamerInfos.arr.filter((info) => info?.fElements);
    checkArrays(infos.flatMap(({ fElements }) => fElements?.arr ?? []));
    return { tree: readTree(bufferOf(treeRecord), treeRecord.key.className), classes: new Classes(infos) };
  };
}

/** Stops after the branches. What follows may be of any class, such as those that users attach. */
function readTree(buffer: TBuffer, className: string): TTree {
  // A TNtuple starts with its TTree.
  if (className !== "TTree") buffer.readVersion();
  const tree = {} as TTree;
  for (const member of buffer.fFile.getStreamer("TTree", buffer.readVersion()) ?? []) {
    member.func(buffer, tree);
    if (member.name === "fBranches") break;
  }
  return tree;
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
function blankFile(jsroot: Jsroot): TFile {
  const buffers: TBuffer[] = [];
  jsroot.addUserStreamer(OUR_CLASS, (buffer) => buffers.push(buffer));
  jsroot.reconstructObject(OUR_CLASS, dataViewOf(EMPTY_LIST), dataViewOf(EMPTY_LIST));
  return buffers[0].fFile;
}

/** jsroot prints what it does not understand, and goes on. These keep it from meeting such things. */
function quietFile(file: TFile): TFile {
  const { getStreamer, findStreamerInfo } = file;
  file.getStreamer = (className, version, info, isPlain) => {
    version.nowarning = true;
    return getStreamer.call(file, className, version, info, isPlain);
  };
  file.findStreamerInfo = (...keys) => {
    const info = findStreamerInfo.apply(file, keys);
    return info?.fElements?.arr.every(({ fType }) => isTreeMember(fType)) ? info : null;
  };
  return file;
}

function quietBuffer(buffer: TBuffer, { contents }: FileRecord): TBuffer {
  const [{ checkByteCount, readClass }, view] = [buffer, dataViewOf(contents)];
  // It complains only if it is told where it is.
  buffer.checkByteCount = (version) => checkByteCount.call(buffer, version);
  buffer.readClass = () => {
    const first = view.getUint32(buffer.o);
    const tag = first & TAG.hasSize && first !== TAG.newClass ? view.getUint32(buffer.o + 4) : first;
    if (tag >= TAG.isClass && tag !== TAG.newClass && buffer.getMappedClass(tag - TAG.isClass) === -1)
      damaged("the description of its tree refers to a class that it has not named");
    return readClass.call(buffer);
  };
  return buffer;
}
