// From a TTree's branches, as jsroot describes them, to columns. Whatever is not surely understood is unreadable.
import { byteSize, type DType } from "../../../core/dtypes.ts";
import { columnName } from "../format.ts";
import type { ColumnInfo, UnreadableColumn } from "../source.ts";

interface List<T> {
  readonly arr: readonly T[];
}

interface TLeaf {
  readonly _typename: string;
  readonly fName: string;
  readonly fTitle: string;
  readonly fLen: number;
  readonly fIsUnsigned: boolean;
  readonly fLeafCount: TLeaf | null;
}

export interface TBasket {
  readonly fKeylen: number;
  readonly fNevBuf: number;
  readonly fEntryOffset?: Int32Array;
  readonly fBufferRef?: { readonly arr: DataView };
}

export interface TBranch {
  readonly _typename: string;
  readonly fName: string;
  readonly fFileName: string;
  readonly fEntries: number;
  readonly fBranches: List<TBranch>;
  readonly fLeaves: List<TLeaf>;
  /** The baskets on disk number fWriteBasket. One more may have been saved within the tree. */
  readonly fWriteBasket: number;
  readonly fBasketEntry: ArrayLike<number>;
  readonly fBasketSeek: ArrayLike<number>;
  readonly fBasketBytes: ArrayLike<number>;
  readonly fBaskets: List<TBasket | null>;
  /** A TBranchElement has these too. */
  readonly fClassName: string;
  readonly fID: number;
  readonly fType: number;
  readonly fStreamerType: number;
  readonly fBranchCount: TBranch | null;
}

export interface TTree {
  readonly fEntries: number;
  readonly fBranches: List<TBranch>;
}

/** Entries of one size: how many values each has, the byte at which they start in it, and its bytes. */
export interface Fixed {
  readonly count: number;
  readonly offset: number;
  readonly stride: number;
}

/** Entries that vary: the bytes before their values, which are a vector's header or a pointer's flag. */
export interface Varying {
  readonly prefix: number;
}

export type Layout = Fixed | Varying;

export interface Leaf {
  readonly info: ColumnInfo | UnreadableColumn;
  readonly branch: TBranch;
  readonly layout?: Layout;
}

/** The type of a member of a class, if the file describes it. */
export type MemberType = (className: string, member: string) => string | undefined;

type Value = DType | "bool";

const LEAF_TYPES: Readonly<Record<string, Value>> = {
  TLeafO: "bool",
  TLeafB: "int8",
  TLeafS: "int16",
  TLeafI: "int32",
  TLeafL: "int64",
  TLeafG: "int64",
  TLeafF: "float32",
  TLeafD: "float64",
};
/** By ROOT's numbers. Adding 20 makes an array of one, and adding 40 a pointer to a counted array. */
const MEMBER_TYPES: Readonly<Record<number, Value>> = {
  1: "int8",
  2: "int16",
  3: "int32",
  4: "int64",
  5: "float32",
  6: "uint32",
  8: "float64",
  11: "uint8",
  12: "uint16",
  13: "uint32",
  14: "uint64",
  16: "int64",
  17: "uint64",
  18: "bool",
};
const CPP_TYPES: readonly (readonly [RegExp, Value])[] = [
  [/^(bool|Bool_t)$/, "bool"],
  [/^(float|Float_t)$/, "float32"],
  [/^(double|Double_t)$/, "float64"],
  [/^((signed )?char|Char_t)$/, "int8"],
  [/^(unsigned char|UChar_t)$/, "uint8"],
  [/^(short|Short_t)$/, "int16"],
  [/^(unsigned short|UShort_t)$/, "uint16"],
  [/^(int|Int_t)$/, "int32"],
  [/^(unsigned( int)?|UInt_t)$/, "uint32"],
  [/^(long( long)?|Long(64)?_t)$/, "int64"],
  [/^(unsigned long( long)?|ULong(64)?_t)$/, "uint64"],
];
export const VECTOR_HEADER = 10;
/** Values of fType for a collection that is split, and for a member of its objects. */
const [COLLECTIONS, COLLECTED] = [
  [3, 4],
  [31, 41],
];

export function leavesOf(branches: List<TBranch>, memberType: MemberType): Leaf[] {
  const seen = new Set<TBranch>();
  const visit = (branch: TBranch): Leaf[] => {
    if (seen.has(branch)) return [];
    seen.add(branch);
    const name = branch.fName.replace(/\[.*|\.$/, "");
    if (branch.fBranches.arr.length === 0)
      return branch._typename === "TBranch"
        ? plainLeaves(branch, name)
        : [elementLeaf(branch, name, memberType)];
    const inner = branch.fBranches.arr.flatMap(visit);
    return COLLECTIONS.includes(branch.fType)
      ? [leaf(branch, `n${name}`, "int32", packed("int32", 1)), ...inner]
      : inner;
  };
  return branches.arr.flatMap(visit);
}

function dtypeFor(value: Value): DType {
  return value === "bool" ? "uint8" : value;
}

function packed(value: Value, count: number): Fixed {
  return { count, offset: 0, stride: count * byteSize(dtypeFor(value)) };
}

function leaf(branch: TBranch, path: string, value: Value, layout: Layout, counter?: string): Leaf {
  const jagged = "prefix" in layout || layout.count !== 1;
  const [name, stored] = [columnName([path]), jagged ? `list of ${value}` : value];
  const collection = counter === undefined ? {} : { collection: columnName([counter]) };
  return { info: { name, dtype: dtypeFor(value), jagged, stored, ...collection }, branch, layout };
}

function unreadable(branch: TBranch, path: string, stored: string): Leaf {
  return { info: { name: columnName([path]), stored: stored.replace(/\p{Cc}/gu, "?") }, branch };
}

function valueTypeOf({ _typename, fIsUnsigned }: TLeaf): Value | undefined {
  const value = Object.hasOwn(LEAF_TYPES, _typename) ? LEAF_TYPES[_typename] : undefined;
  return fIsUnsigned && value?.startsWith("int") ? (`u${value}` as DType) : value;
}

/** A branch of several leaves packs them into one record for each entry. */
function plainLeaves(branch: TBranch, name: string): Leaf[] {
  const leaves = branch.fLeaves.arr;
  const sizes = leaves.map((each) => {
    const value = valueTypeOf(each);
    return value && !each.fLeafCount ? each.fLen * byteSize(dtypeFor(value)) : Number.NaN;
  });
  const startOf = (index: number): number => sizes.slice(0, index).reduce((sum, size) => sum + size, 0);
  const stride = startOf(leaves.length);
  return leaves.map((each, index) => {
    const { _typename, fName, fTitle, fLen, fLeafCount } = each;
    const [path, value] = [leaves.length > 1 ? `${name}.${fName}` : name, valueTypeOf(each)];
    if (!value)
      return unreadable(branch, path, _typename === "TLeafC" ? "text" : `values of class ${_typename}`);
    if (fTitle.includes("][") || (fLeafCount && fLen !== 1))
      return unreadable(branch, path, `list of list of ${value}`);
    if (fLeafCount && leaves.length === 1) return leaf(branch, path, value, { prefix: 0 }, fLeafCount.fName);
    if (!(stride > 0)) return unreadable(branch, path, "a part of records that vary in size");
    return leaf(branch, path, value, { count: fLen, offset: startOf(index), stride });
  });
}

function elementLeaf(branch: TBranch, name: string, memberType: MemberType): Leaf {
  const { _typename, fClassName, fID, fType, fStreamerType, fBranchCount } = branch;
  if (_typename !== "TBranchElement") return unreadable(branch, name, `objects in a ${_typename}`);
  const typeName = (fID < 0 ? fClassName : memberType(fClassName, name.replace(/.*\./, ""))) ?? "objects";
  const basic = fID >= 0 && fStreamerType < 60 ? MEMBER_TYPES[fStreamerType % 20] : undefined;
  const [first] = branch.fLeaves.arr;
  const counter = fBranchCount ? `n${fBranchCount.fName}` : undefined;
  if (COLLECTED.includes(fType)) {
    if (basic && fStreamerType < 20) return leaf(branch, name, basic, { prefix: 0 }, counter);
    return unreadable(branch, name, `list of ${basic ? "list of " : ""}${basic ?? typeName}`);
  }
  if (basic && fStreamerType > 40) return leaf(branch, name, basic, { prefix: 1 });
  if (basic && !/\]\[/.test(branch.fName))
    return leaf(branch, name, basic, packed(basic, fStreamerType < 20 ? 1 : first.fLen));
  const item = /^(?:(?:std::)?vector|ROOT::VecOps::RVec)<([\w ]+)>$/.exec(typeName)?.[1] ?? "";
  const value = CPP_TYPES.find(([pattern]) => pattern.test(item))?.[1];
  return value && !branch.fName.includes("[")
    ? leaf(branch, name, value, { prefix: VECTOR_HEADER })
    : unreadable(branch, name, typeName);
}
