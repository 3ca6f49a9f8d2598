// The model's state while it runs one item of a random kernel.
import { convert, isFloat, isSubnormal32 } from "./numbers.ts";

/** A float that a GPU may round otherwise. It is compared within the stated bounds, and what follows from it is open. */
export class Rounded {
  constructor(value) {
    this.value = value;
  }
}

export class Item {
  values = [];
  variables = {};
  /** What the kernel's log must hold, where the item got that far. */
  logged = [];
  isLeaving = false;

  constructor(index, lanes, arrays, onGpu) {
    Object.assign(this, { index, lanes, arrays, onGpu });
  }

  each(valueAt) {
    return Array.from({ length: this.lanes }, (_, lane) => valueAt(lane));
  }

  splat(value) {
    return this.each(() => value);
  }

  log(slot, lanes) {
    this.logged[slot] = lanes.map((lane) => (this.#mayFlush(lane) ? undefined : lane));
    this.values[slot] = this.logged[slot].map((lane) => (lane instanceof Rounded ? undefined : lane));
  }

  /** A GPU may round a large integer either way. */
  converted(value, given) {
    const isInexact = typeof given === "bigint" && typeof value === "number" && BigInt(value) !== given;
    return (this.onGpu && isInexact) || this.#mayFlush(value) || this.#mayFlush(given) ? undefined : value;
  }

  /** The `exact` result of an operation, as its type holds it. */
  result(text, args, exact, type) {
    const value = convert(exact, type);
    if (!this.onGpu || !isFloat(type) || value === undefined || Number.isNaN(value)) return value;
    if (this.#mayFlush(value) || (value === 0 && exact !== 0)) return undefined;
    const isApproximate = /\/|sqrt/.test(text) && value !== 0 && Number.isFinite(value);
    // WGSL leaves division by the very largest numbers open.
    if (text.includes("/") && Math.abs(args[1]) > 2 ** 126 && Number.isFinite(args[1])) return undefined;
    const [least, most] = args.map((arg) => Math.abs(Number(arg))).sort((a, b) => a - b);
    const isAbsorbed =
      / [-+] |mod/.test(text) && least > 0 && least < most * 2 ** -24 && Number.isFinite(most);
    return isApproximate || isAbsorbed || value !== exact ? new Rounded(value) : value;
  }

  #mayFlush(value) {
    return this.onGpu && typeof value === "number" && isSubnormal32(value);
  }
}
