import { checkInteger, checkOptions, refuse } from "../core/checks.ts";
import { type DataOf, type DType, dtypeOf, isTypedArray, type TypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { checkShape, formatShape, type Shape, sameShape, sizeOf } from "../core/shapes.ts";
import type { ArrayInput, ArraySource, HostArray, Region } from "../core/source.ts";
import { type Argument, type Call, operation, readResident } from "./call.ts";
import { broadcast, copyLaunch, load, within } from "./elementwise.ts";
import { Handle } from "./handle.ts";
import type { Resident } from "./storage.ts";

/** An array in C order that lives on a device. */
export class NDArray<D extends DType = DType> extends Handle<D> implements ArraySource {
  /** Copies the values into a new typed array, or into `into`. */
  read<Data extends TypedArray = DataOf<D>>(options?: { readonly into?: Data }): Promise<HostArray<Data>>;
  read(options: { readonly into?: TypedArray } = {}): Promise<HostArray> {
    return operation("read", {}, [], async (call) => {
      checkOptions("read", options, ["into"]);
      call.accept("The array", this);
      const { into } = options;
      if (into !== undefined) this.#checkInto(into, this.size);
      return {
        data: await readResident(this.device.backend, this.resident("The array"), into),
        shape: [...this.shape],
      };
    });
  }

  /** The value of an array of one element, such as a reduction over all axes. */
  async item(): Promise<number> {
    if (this.size !== 1)
      fail("SHAPE_MISMATCH", `item() needs one element, but the shape is ${formatShape(this.shape)}.`);
    return Number((await this.read()).data[0]);
  }

  /** Copies the values of a box into `into`. */
  readRegion(region: Region, into: TypedArray): Promise<void> {
    return operation("readRegion", {}, [], async (call) => {
      const self = call.accept("The array", this);
      const box = checkRegion(this.shape, region?.start, checkShape("The region's shape", region?.shape));
      this.#checkInto(into, sizeOf(box.shape));
      await call.open();
      const whole = call.inPlace(self) as Resident;
      const paired = this.dtype === "float64" && !call.backend.target.has64Bit;
      const source = paired ? asFloat32Pairs(whole) : whole;
      const part = await call.allocate(paired ? [...box.shape, 2] : box.shape, source.dtype);
      await call.run([await copyLaunch(call, part.shape, within(source, box), broadcast(part))]);
      await readResident(call.backend, { ...part, shape: box.shape, dtype: this.dtype }, into);
    });
  }

  /**
   * Copies `source` in, converting it to this dtype. With `start`, it goes to the box that begins there. Without, it
   * has this array's shape, or is a flat list of all its values.
   */
  write(source: ArrayInput, options: { readonly start?: readonly number[] } = {}): Promise<void> {
    return operation("write", { device: this.device }, [], async (call) => {
      checkOptions("write", options, ["start"]);
      const [self, given] = [call.accept("The array", this), call.accept("The source", source)];
      const isFlat = options.start === undefined && sameShape(given.shape, [this.size]);
      if (options.start === undefined && !isFlat && !sameShape(given.shape, this.shape)) {
        const shapes = `The source has shape ${formatShape(given.shape)}, but the array has ${formatShape(this.shape)}`;
        fail("SHAPE_MISMATCH", `${shapes}. To write a part, say where with start.`);
      }
      const box = checkRegion(
        this.shape,
        options.start ?? this.shape.map(() => 0),
        isFlat ? this.shape : given.shape,
      );
      await call.open();
      call.checkDType("The array", this.dtype);
      const target = await call.output(self, this.shape, this.dtype);
      if (!given.handle && given.dtype === this.dtype && sizeOf(box.shape) === this.size) {
        return call.backend.allocator.write(target.storage.buffer, await given.fetch());
      }
      const part = { ...(await load(call, given, this.dtype)), shape: box.shape };
      await call.run([await copyLaunch(call, box.shape, broadcast(part), within(target, box))]);
    });
  }

  /** The same memory under another shape, in which one extent may be -1. Each of the two is disposed on its own. */
  reshape(shape: readonly number[]): NDArray<D> {
    const resident = this.resident("The array");
    const free = Array.isArray(shape) ? shape.indexOf(-1) : -1;
    const extents = checkShape("The new shape", free < 0 ? shape : shape.with(free, 1));
    if (free >= 0) extents[free] = Math.floor(this.size / sizeOf(extents));
    if (sizeOf(extents) !== this.size) {
      fail(
        "SHAPE_MISMATCH",
        `An array of shape ${formatShape(this.shape)} cannot take the shape ${formatShape(shape)}.`,
      );
    }
    return new NDArray(this.device, { ...resident, shape: extents });
  }

  #checkInto(into: unknown, size: number): void {
    if (!isTypedArray(into) || dtypeOf(into) !== this.dtype)
      refuse("into", `a typed array of ${this.dtype}`, into);
    if (into.length !== size)
      fail("SHAPE_MISMATCH", `into has room for ${into.length} values, but there are ${size}.`);
  }
}

function asFloat32Pairs({ storage, shape }: Resident): Resident {
  return { storage, shape: [...shape, 2], dtype: "float32" };
}

/** A box with fewer axes than the array has extent 1 on the first ones. */
function checkRegion(whole: Shape, start: unknown, given: Shape): Region {
  if (!Array.isArray(start) || start.length !== whole.length)
    refuse("start", `a list of ${whole.length} indices`, start);
  const first = start.map((index) => checkInteger("Each entry of start", index));
  const shape = [...whole.slice(given.length).fill(1), ...given];
  if (shape.length > whole.length || shape.some((extent, axis) => first[axis] + extent > whole[axis])) {
    const box = `A box of shape ${formatShape(given)} at ${formatShape(first)}`;
    fail("SHAPE_MISMATCH", `${box} does not fit in an array of shape ${formatShape(whole)}.`);
  }
  return { start: first, shape };
}

/** What a call returns: the caller's own `out`, or a new array that outlives the call. */
export function resultOf<D extends DType>(call: Call, resident: Resident, out?: Argument): NDArray<D> {
  return (out?.handle as NDArray<D> | undefined) ?? new NDArray(call.device, resident);
}
