// Puts points in the order of their tree where no item may take long, as in workgroups.
//
// Each axis has a list of the slots, sorted once by that coordinate. A node then has the same stretch of every list:
// its ends give the node's width, and the first half of the widest list goes left. Parting every list by those sides,
// stably, leaves the children's stretches sorted too. Slots without a point stay at the ends.

import type { FloatType } from "../core/dtypes.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Launch } from "../engine/devices/backend.ts";
import type { Builder } from "../engine/language/builder.ts";
import { f } from "../engine/language/functions.ts";
import { unravel } from "../engine/language/indexing.ts";
import type { Value } from "../engine/language/ir.ts";
import type { KernelArray } from "../engine/language/memory.ts";
import type { Operand } from "../engine/language/values.ts";
import { launch } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { evenSegments, type Pending, planSort, sort } from "../engine/primitives/sort/sort.ts";
import { Clouds, LEAF } from "./kernels/layout.ts";
import { cloudArguments, type Packed } from "./packed.ts";

export async function planOrdering(call: Call, packed: Packed): Promise<Pending> {
  const { axes, clouds, slots, leaves } = packed.layout;
  if (leaves === 1) return { launches: [], spares: [] };
  const of = cloudArguments(packed);
  const shape = [axes, clouds, slots];
  let lists = await sortedLists(call, packed);
  let next = await call.allocate(shape, "int32");
  const sides = await call.allocate([clouds, slots], "uint32");
  const coordinates = await call.allocate(shape, packed.points.dtype);
  const [launches, spares]: [Launch[], Resident[]] = [[], [lists, next, sides, coordinates]];
  const add = (pending: Pending): void => {
    launches.push(...pending.launches);
    spares.push(...pending.spares);
  };

  for (let size = leaves * LEAF; size > LEAF; size /= 2) {
    launches.push(
      await launch(call, {
        name: "choose sides",
        inputs: { of, lists, size },
        outputs: { sides },
        size: clouds * slots,
        cost: 4 * axes,
        bytes: 8 * clouds * slots,
        body: (k, { of, lists, size, sides }) => chooseSides(k, new Clouds(of), lists, size, sides),
      }),
    );
    add(
      await planSort(call, {
        key: "by side",
        dtype: "uint32",
        bits: 1,
        inputs: { lists, sides },
        keyAt: ({ lists, sides }, at) => sides.load(lists.load(at)),
        valuesAt: ({ lists }, at) => [lists.load(at)],
        into: [next],
        segments: evenSegments(axes * clouds, slots, size),
      }),
    );
    [lists, next] = [next, lists];
  }

  // The slots were in the order of their rows, which is the order within a leaf.
  add(
    await planSort(call, {
      key: "leaves",
      dtype: "int32",
      inputs: { of, lists },
      keyAt: ({ lists }, at) => lists.load(at),
      valuesAt(args, at) {
        const [of, slot] = [new Clouds(args.of), args.lists.load(at)];
        return [of.points.load(of.at(entryAt(of, at).axis, slot)), of.rows.load(slot)];
      },
      into: [coordinates, next],
      segments: evenSegments(axes * clouds, slots, LEAF),
    }),
  );
  launches.push(await copyingBack(call, packed, coordinates, next));
  return { launches, spares };
}

/** This runs at once, so that the levels can use the memory of its passes. */
async function sortedLists(call: Call, packed: Packed): Promise<Resident> {
  const { axes, clouds, slots } = packed.layout;
  const lists = await call.allocate([axes, clouds, slots], "int32");
  await sort(call, {
    key: "by coordinate",
    dtype: packed.points.dtype,
    inputs: cloudArguments(packed),
    keyAt(given, at) {
      const of = new Clouds(given);
      const { axis, slot } = entryAt(of, at);
      const [cloud, place] = unravel(slot, [of.clouds, of.slots]);
      return f`${place} < ${of.count(cloud)} ? ${of.points.load(of.at(axis, slot))} : Infinity`;
    },
    valuesAt: (given, at) => [entryAt(new Clouds(given), at).slot],
    into: [lists],
    segments: evenSegments(axes * clouds, slots),
  });
  return lists;
}

/** Which list a position is in, and where. */
function entryAt(of: Clouds, position: Value): { axis: Value; slot: Value } {
  const [axis, slot] = unravel(position, [f`${of.axes.count}`, f`${of.clouds} * ${of.slots}`]);
  return { axis, slot };
}

/** Items are the places of one list. Each tells the slot at that place of its node's widest list whether it goes right. */
function chooseSides(k: Builder, of: Clouds, lists: KernelArray, size: Value, sides: KernelArray): void {
  k.items((item) => {
    const [cloud, place] = unravel(item, [of.clouds, of.slots]);
    const listed = (axis: Operand, at: Value): Value =>
      lists.load(f`(${axis} * ${of.clouds} + ${cloud}) * ${of.slots} + ${at}`);
    const first = f`${place} & -${size}`;
    const last = f`max(${first}, min(${first} + ${size}, ${of.count(cloud)}) - 1)`;
    const [widest, width] = [k.variable(0), k.variable(-1, of.points.dtype as FloatType)];
    of.axes.each((axis) => {
      const [low, high] = [first, last].map((at) => of.points.load(of.at(axis, listed(axis, at))));
      widest.set(f`${high} - ${low} > ${width} ? ${axis} : ${widest}`);
      width.set(f`greatest(${width}, ${high} - ${low})`);
    });
    sides.store(listed(widest, place), f`uint32(${place} - ${first} >= ${size} >> 1)`);
  });
}

function copyingBack(call: Call, packed: Packed, coordinates: Resident, rows: Resident): Promise<Launch> {
  const { axes, clouds, slots } = packed.layout;
  return launch(call, {
    name: "reorder",
    inputs: { coordinates, rows },
    outputs: { into: cloudArguments(packed) },
    size: axes * clouds * slots,
    cost: 2,
    body(k, { coordinates, rows, into }) {
      const of = new Clouds(into);
      k.items((at) => {
        const { axis, slot } = entryAt(of, at);
        of.points.store(of.at(axis, slot), coordinates.load(at));
        k.if(f`${axis} == 0`, () => of.rows.store(slot, rows.load(at)));
      });
    },
  });
}
