// A bar on stderr, if that is a terminal and the work lasts.
import type { ProgressHandler } from "../core/progress.ts";
import { formatSeconds } from "../core/text.ts";

const BAR_CELLS = 24;
const PAUSE_MILLISECONDS = 200;

export class ProgressBar {
  #drawnAt = performance.now();
  #isShown = false;

  /** `share` of the work is done. */
  draw(share: number, text: string, secondsLeft: number): void {
    if (!process.stderr.isTTY || performance.now() - this.#drawnAt < PAUSE_MILLISECONDS) return;
    if (!Number.isFinite(secondsLeft)) return;
    [this.#drawnAt, this.#isShown] = [performance.now(), true];
    const bar = "#".repeat(Math.round(BAR_CELLS * share)).padEnd(BAR_CELLS, ".");
    const line = `${bar} ${formatSeconds(Math.ceil(secondsLeft) || 1)} left, ${text}`.replace(
      /\p{Cc}/gu,
      " ",
    );
    process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  }

  clear(): void {
    if (this.#isShown) process.stderr.write("\r\x1b[K");
    this.#isShown = false;
  }
}

export async function withProgress<T>(
  work: (onProgress: ProgressHandler) => Promise<T>,
  unit = "step",
): Promise<T> {
  const [bar, start] = [new ProgressBar(), performance.now()];
  try {
    return await work(({ done, total }) => {
      const seconds = (performance.now() - start) / 1000;
      bar.draw(done / total, `${unit} ${done} of ${total}`, (seconds * (total - done)) / done);
    });
  } finally {
    bar.clear();
  }
}
