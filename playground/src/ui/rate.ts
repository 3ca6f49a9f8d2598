// The live rate: the median of the last few calls.
import { div, el, setText } from "./dom.ts";
import { formatSeconds, withPrefix } from "./format.ts";

const SAMPLES = 15;
const PAUSE_MILLISECONDS = 250;
/** Without isolation, a browser's clock is this coarse. */
const TICK_SECONDS = crossOriginIsolated ? 5e-6 : 1e-4;

export class Rate {
  readonly #digits = el("b", {}, "–");
  readonly #unit = el("span");
  readonly #detail = el("p", {}, "Nothing has run yet");
  readonly element = div("rate", el("p", {}, this.#digits, " ", this.#unit), this.#detail);
  #count = 0;
  #what = "";
  #times: number[] = [];
  #pending: ReturnType<typeof setTimeout> | undefined;
  #shownAt = -Infinity;

  /** Notes a call that got through `count` of `unit`. `what` follows its time, as in "3 ms for 8 steps". */
  add(count: number, unit: string, seconds: number, what: string): void {
    if (count !== this.#count || what !== this.#what) this.#times = [];
    [this.#count, this.#what] = [count, what];
    this.#times = [Math.max(seconds, TICK_SECONDS), ...this.#times].slice(0, SAMPLES);
    clearTimeout(this.#pending);
    // Digits that changed at every frame could not be read.
    this.#pending = setTimeout(
      () => this.#show(unit),
      this.#shownAt + PAUSE_MILLISECONDS - performance.now(),
    );
  }

  #show(unit: string): void {
    const seconds = this.#times.toSorted((a, b) => a - b)[(this.#times.length - 1) >> 1];
    const [digits, prefix] = withPrefix(this.#count / seconds);
    setText(this.#digits, digits);
    setText(this.#unit, `${prefix}${unit === "B" ? "" : " "}${unit}/s`.trim());
    setText(this.#detail, `${formatSeconds(seconds)} ${this.#what}`);
    this.#shownAt = performance.now();
  }
}
