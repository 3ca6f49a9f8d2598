/** How far a call has come, in a unit of its own such as steps or chunks. */
export interface Progress {
  /** So far. */
  readonly done: number;
  /** In all. */
  readonly total: number;
}

/** What `onProgress` takes. */
export type ProgressHandler = (progress: Progress) => void;
