// How a draft takes the place of a folder's contents in one kind of store. Each step may be repeated, by any process.

/** Keys of one store. */
export interface Site {
  readonly folder: string;
  /** The draft's own folder, within `WORK_FOLDER` of `folder`. */
  readonly work: string;
  /** The names of the files that make a folder open. They go first and come last. */
  readonly indexes: readonly string[];
}

export const WORK_FOLDER = ".nearfield-job";

/** Where a job says that its draft can be continued. */
export const JOB_RECORD = `${WORK_FOLDER}/record.json`;

export interface Mover {
  begin(): void;
  /** Before the decision, while the old contents still open. */
  prepare(): Promise<void>;
  /** Renames a marker in `work`. False if it is gone. */
  advance(from: string, to: string): Promise<boolean>;
  /** Leaves the old contents in `work/old`. It does nothing once the marker `decided` is gone. */
  clear(): Promise<void>;
  /** Brings in `work/new`. */
  fill(): Promise<void>;
  /** With all that it holds. It follows no links. */
  remove(folder: string): Promise<void>;
  removeIfEmpty(folder: string): void;
}
