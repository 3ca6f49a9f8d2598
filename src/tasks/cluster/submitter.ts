// The executor that hands tasks to workers.

import { setTimeout as sleep } from "node:timers/promises";
import { fail, throwIfAborted } from "../../core/errors.ts";
import type { FollowOptions } from "../local.ts";
import type { Processor } from "../plan.ts";
import type { JobRecord } from "../record.ts";
import type { Run } from "../run.ts";
import { Board } from "./board.ts";
import { Connection, within } from "./connection.ts";
import { follow, noWorkers } from "./follow.ts";
import { countWorkers } from "./roster.ts";

/** Workers that were started along with the job get this long to appear. */
const WORKER_SECONDS = 4;

export class Submitter {
  private constructor(
    readonly board: Board,
    readonly processor: Processor,
    readonly watching: FollowOptions,
  ) {}

  static async connect(url: string, processor: Processor, watching: FollowOptions): Promise<Submitter> {
    return new Submitter(new Board(await Connection.open(url)), processor, watching);
  }

  /** How many there are. */
  async awaitWorkers(): Promise<number> {
    const { connection } = this.board;
    for (const end = performance.now() + 1000 * WORKER_SECONDS; performance.now() < end; await sleep(100)) {
      throwIfAborted(this.watching.signal);
      const count = await within(WORKER_SECONDS, countWorkers(connection, this.processor)).catch(
        connection.refused,
      );
      if (count) return count;
    }
    return fail("CLUSTER_UNAVAILABLE", noWorkers(this.processor, connection.shown));
  }

  /** Joins the job if it is running already. */
  async submit(run: Pick<Run<unknown>, "position">, record: JobRecord): Promise<void> {
    const { board, watching } = this;
    const submit = async (): Promise<void> => board.enqueue(record, await run.position());
    const resubmit = async (): Promise<void> => {
      if ((await board.get(record.id))?.state !== "running") await submit();
    };
    try {
      await within(WORKER_SECONDS, resubmit());
      const { state, error } = await follow(board, record.id, watching, submit);
      if (error) fail(error.code, error.message);
      if (state === "cancelled") fail("ABORTED", `The job ${record.id} was cancelled.`);
    } finally {
      if (watching.signal?.aborted) await within(1, board.cancel(record.id));
    }
  }

  close(): Promise<void> {
    return this.board.connection.close();
  }
}
