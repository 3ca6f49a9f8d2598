// Turns lists of arbitrary numbers into a kernel that is always valid, so that fast-check can shrink it freely.
// Each piece has `text`, to show; `record(kernel)`, for the builder; and `model(item)`, in plain JavaScript.
import fc from "fast-check";
import { f } from "nearfield/kernel";
import { TYPED } from "../../support/arrays.ts";
import { isInteger, loadedAs, widthOf } from "./numbers.ts";

const DTYPES = Object.keys(TYPED);

const choices = fc.array(fc.nat(9999), { minLength: 8, maxLength: 8 });
const steps = (depth, maxLength) =>
  fc.array(fc.record({ choices, ...(depth > 0 && { yes: steps(depth - 1, 5), no: steps(depth - 1, 2) }) }), {
    maxLength,
    size: "max",
  });

/** Programs that are not `wide` keep to 32 bits, and so run on a GPU too. */
export const programs = fc.record({
  wide: fc.boolean(),
  checked: fc.boolean(),
  lanes: fc.constantFrom(1, 2, 4, 8, 16, 32, undefined, undefined, undefined),
  dtype: fc.constantFrom("float32", "float64"),
  dtypes: choices,
  seed: fc.nat(99),
  steps: steps(2, 120),
});

/** `f` for a text in which $0, $1, ... stand for the operands. */
export function formula(text, ...operands) {
  const parts = text.split(/\$(\d)/);
  const [strings, places] = [0, 1].map((odd) => parts.filter((_, n) => n % 2 === odd));
  return f(strings, ...places.map((place) => operands[place]));
}

/** What one step may use, and the numbers from which it picks. */
export class Scope {
  values = [];
  variables = [];
  isInLoop = false;
  #choices = [];
  #turn = 0;

  constructor(program) {
    const dtypes = DTYPES.filter((dtype) => program.wide || widthOf(dtype) < 64);
    const dtypeAt = (n) => dtypes[program.dtypes[n] % dtypes.length];
    this.types = [...new Set(dtypes.map(loadedAs))];
    this.real = program.wide ? program.dtype : "float32";
    this.arrays = [
      { name: "a", space: "input", dtype: "float32" },
      { name: "b", space: "input", dtype: program.wide ? "float64" : dtypeAt(0) },
      { name: "c", space: "input", dtype: dtypeAt(1) },
      { name: "d", space: "output", dtype: dtypeAt(2) },
      { name: "e", space: "output", dtype: dtypeAt(3) },
      { name: "p", space: "private", dtype: dtypeAt(4) },
      { name: "q", space: "private", dtype: dtypeAt(5) },
    ];
    /** Every value of the program, in order. */
    this.all = [];
  }

  begin(choices) {
    [this.#choices, this.#turn] = [choices, 0];
  }

  below(count) {
    const turn = this.#turn++;
    return Math.floor(this.#choices[turn % 8] / (1 + (turn >> 3))) % count;
  }

  among(list) {
    return list[this.below(list.length)];
  }

  /** Half of the time a recent value, so that expressions grow deep. */
  value(suits = () => true) {
    const suitable = this.values.filter(suits).toReversed();
    const choice = this.below(2 * suitable.length);
    return suitable[choice % 2 ? choice >> 1 : (choice >> 1) % 3];
  }

  integer(isVector) {
    return this.value((value) => isInteger(value.type) && value.isVector === isVector);
  }

  condition(mayBeVector) {
    const isStrict =
      this.below(4) > 0 && this.values.some(({ type, isVector }) => type === "bool" && !isVector);
    return this.value(({ type, isVector }) => (mayBeVector || !isVector) && (!isStrict || type === "bool"));
  }

  /** Names an expression. The kernel logs every value, and the model says what each entry of the log must be. */
  define({ text, type, isVector, record, model }) {
    const slot = this.all.length;
    const value = {
      type,
      isVector,
      text: `v${slot}`,
      record: (kernel) => kernel.values[slot],
      model: (item) => item.values[slot],
    };
    this.all.push(value);
    this.values.push(value);
    return {
      text: `${value.text} = ${text}  // ${type}${isVector ? " lanes" : ""}`,
      record: (kernel) => kernel.log(slot, record(kernel)),
      model: (item) => item.log(slot, model(item)),
    };
  }

  /** What is defined within a branch or a loop stays there. */
  nested(make, isLoop = false) {
    const { values, variables, isInLoop } = this;
    Object.assign(this, { values: [...values], variables: [...variables], isInLoop: isInLoop || isLoop });
    const made = make();
    Object.assign(this, { values, variables, isInLoop });
    return made;
  }
}

export function sequence(statements) {
  return {
    text: statements.map(({ text }) => text).join("\n"),
    record(kernel) {
      for (const { record } of statements) record(kernel);
    },
    model(item) {
      for (const { model } of statements) if (!item.isLeaving) model(item);
    },
  };
}
