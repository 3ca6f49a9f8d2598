/** On demand, so that a worker that only runs kernels starts no slower. */
export function zarrTasks(): Promise<object> {
  return import("./worker.node.ts");
}
