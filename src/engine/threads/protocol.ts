// What passes between the pool and its workers.

/** Call the function `name` of `module`: a key of the worker's registry or, in Node, a `file:` URL. */
export interface Task {
  readonly module: string;
  readonly name: string;
  readonly input: unknown;
}

export interface Request extends Task {
  readonly id: number;
}

export type Reply =
  | { readonly id: number; readonly output: unknown }
  | { readonly id: number; readonly failure: { readonly message: string; readonly code?: string } };

export interface WorkerEvents {
  onReply(reply: Reply): void;
  onDeath(cause: unknown): void;
}

export interface WorkerHandle {
  send(request: Request): void;
  /** Whether this worker keeps the process alive. */
  setBusy(busy: boolean): void;
}

/** What a platform provides; `#threads` resolves to Node's or the browser's. */
export interface ThreadHost {
  cores(): number;
  /** The most workers of a pool that there is room for. */
  mostThreads(): number;
  /** Where address space is limited, so that none may be reserved idly: what WebAssembly then needs. */
  crampedAdvice(): string | undefined;
  /** The memory that this process may use, in bytes. */
  memory(): number;
  /** Why threads cannot share memory here, if they cannot. */
  obstacle(): string | undefined;
  spawn(events: WorkerEvents): WorkerHandle;
  /** Inside a worker: answers each request. */
  listen(answer: (request: Request) => Promise<Reply>): void;
  importUrl(url: string): Promise<object>;
}
