// Gives ranges to the axes that had none, from a survey of their values.
import type { AxisOptions } from "../histogram/axis.ts";
import { chooseRange } from "../histogram/range.ts";
import { NOTHING_SEEN, SURVEY_WORDS, type Survey } from "./bind.ts";
import { DEFAULT_BINS, type Step } from "./steps.ts";

/** Whole numbers that span no more than this get a bin each. */
const MOST_UNIT_BINS = 100;

export function withRanges(steps: readonly Step[], surveys: readonly Survey[], words: Int32Array): Step[] {
  return steps.map((step) => {
    if (step.kind === "branch") return { ...step, steps: withRanges(step.steps, surveys, words) };
    if (step.kind !== "histogram") return step;
    const axes = step.axes.map((options, n) => {
      const survey = surveys.find((each) => each.step === step && each.axis === n);
      return survey ? choose(options, words.subarray(survey.word, survey.word + SURVEY_WORDS)) : options;
    });
    return { ...step, axes };
  });
}

function fromOrderedBits(word: number): number {
  return new Float32Array(Int32Array.of(word ^ ((word >> 31) & 0x7fffffff)).buffer)[0];
}

function choose(options: AxisOptions, [top, negatedBottom, hasFraction]: Int32Array): AxisOptions {
  const { bins = DEFAULT_BINS, log = false } = options;
  if (top === NOTHING_SEEN) return { ...options, bins, range: chooseRange(1, 0, bins, log) };
  const [least, most] = [~negatedBottom, top].map(fromOrderedBits);
  const span = most + 1 - least;
  const fitsUnitBins = options.bins === undefined ? span <= MOST_UNIT_BINS : span <= bins;
  if (!hasFraction && !log && fitsUnitBins && Math.max(most, -least) < 2 ** 24)
    return { ...options, bins: options.bins ?? span, range: [least + 0, least + (options.bins ?? span)] };
  return { ...options, bins, range: chooseRange(least, most, bins, log) };
}
