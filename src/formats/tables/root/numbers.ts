// The types of number in a TTree, under each of the three ways in which ROOT names them.
import { byteSize, type DType } from "../../../core/dtypes.ts";
import { type Packing, packingOf } from "./packed.ts";

export interface NumberType {
  readonly dtype: DType;
  /** For the user. */
  readonly name: string;
  /** The bytes of one value in the file. */
  readonly width: number;
  readonly packing?: Packing;
}

type Name = DType | "bool" | "Double32_t" | "Float16_t";

const OF_LEAVES: ReadonlyMap<string, Name> = new Map([
  ["TLeafO", "bool"],
  ["TLeafB", "int8"],
  ["TLeafS", "int16"],
  ["TLeafI", "int32"],
  ["TLeafL", "int64"],
  ["TLeafG", "int64"],
  ["TLeafF", "float32"],
  ["TLeafD", "float64"],
  ["TLeafD32", "Double32_t"],
  ["TLeafF16", "Float16_t"],
]);
const OF_MEMBERS: Readonly<Record<number, Name>> = {
  1: "int8",
  2: "int16",
  3: "int32",
  4: "int64",
  5: "float32",
  6: "uint32",
  8: "float64",
  9: "Double32_t",
  11: "uint8",
  12: "uint16",
  13: "uint32",
  14: "uint64",
  16: "int64",
  17: "uint64",
  18: "bool",
  19: "Float16_t",
};
const OF_CPP: readonly (readonly [RegExp, Name])[] = [
  [/^(bool|Bool_t)$/, "bool"],
  [/^(float|Float_t)$/, "float32"],
  [/^(double|Double_t)$/, "float64"],
  [/^((signed )?char|Char_t|int8_t)$/, "int8"],
  [/^(unsigned char|UChar_t|uint8_t)$/, "uint8"],
  [/^(short|Short_t|int16_t)$/, "int16"],
  [/^(unsigned short|UShort_t|uint16_t)$/, "uint16"],
  [/^(int|Int_t|int32_t)$/, "int32"],
  [/^(unsigned( int)?|UInt_t|uint32_t)$/, "uint32"],
  [/^(long( long)?|Long(64)?_t|int64_t)$/, "int64"],
  [/^(unsigned long( long)?|ULong(64)?_t|uint64_t)$/, "uint64"],
  [/^Double32_t$/, "Double32_t"],
  [/^Float16_t$/, "Float16_t"],
];

/** A member's code is that of its type of number, plus one of these for a fixed array or a pointer to a counted one. */
export const CODE = { fixed: 20, counted: 40, others: 60 };

/** The `title` of a leaf, or the comment on a member, says how a float is packed. */
export function numberType(name: Name, title = ""): NumberType {
  if (name === "Double32_t" || name === "Float16_t") {
    const packing = packingOf(name, title);
    const dtype = name === "Double32_t" ? "float64" : "float32";
    return { dtype, name, width: packing.kind === "truncated" ? 3 : 4, packing };
  }
  const dtype = name === "bool" ? "uint8" : name;
  return { dtype, name, width: byteSize(dtype) };
}

export function numberOfLeaf(className: string, isUnsigned: boolean, title: string): NumberType | undefined {
  const name = OF_LEAVES.get(className);
  return name && numberType(isUnsigned && name.startsWith("int") ? (`u${name}` as DType) : name, title);
}

export function numberOfMember(code: number, comment: string): NumberType | undefined {
  const name = code < CODE.others ? OF_MEMBERS[code % CODE.fixed] : undefined;
  return name && numberType(name, comment);
}

export function numberOfCpp(typeName: string): NumberType | undefined {
  const name = OF_CPP.find(([pattern]) => pattern.test(typeName.replace(/^std::/, "")))?.[1];
  return name && numberType(name);
}
