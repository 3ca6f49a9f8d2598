// The executor that needs no server.
import { throwIfAborted } from "../core/errors.ts";
import { times } from "../core/numbers.ts";
import type { Workbench } from "../jobs/lane.ts";
import type { Session } from "../jobs/session.ts";
import { type JobProgress, progressAt } from "./progress.ts";

export interface FollowOptions {
  /** Stops the job, and leaves it ready to continue. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: JobProgress) => void;
  /** Hears of what delays a job on a cluster, such as a lost connection. */
  readonly onNotice?: (text: string) => void;
}

export async function runHere(
  session: Session,
  fingerprint: string,
  bench: Workbench,
  { signal, onProgress }: FollowOptions,
): Promise<void> {
  const { stages } = session;
  for (let at = await session.position(); at.stage < stages.length; at = await session.advance(fingerprint)) {
    const { stage, left } = at;
    let [next, done, hasFailed] = [0, 0, false];
    const report = (): void => onProgress?.(progressAt(stages, stage, left.length - done));
    const lane = async (): Promise<void> => {
      try {
        while (next < left.length && !hasFailed) {
          throwIfAborted(signal);
          await session.run(stage, left[next++], bench, signal);
          done++;
          report();
        }
      } catch (error) {
        hasFailed = true;
        throw error;
      }
    };
    report();
    for (const outcome of await Promise.allSettled(times(stages[stage].lanes, lane)))
      if (outcome.status === "rejected") throw outcome.reason;
  }
}
