// The benchmark runs here, so that the page stays responsive and stopping frees all its memory.
import { type BenchReport, bench } from "nearfield/bench";

export interface Run {
  readonly family: Parameters<typeof bench>[0];
  readonly device: "wasm" | "webgpu";
  readonly size: number | undefined;
}

export type Timing = BenchReport["timings"][number];

export type Message = { readonly timing: Timing } | { readonly done: true; readonly error?: string };

const send = (message: Message): void => self.postMessage(message);

self.onmessage = ({ data: { family, device, size } }: MessageEvent<Run>) =>
  bench(family, { device, size, onTiming: (timing) => send({ timing }) }).then(
    () => send({ done: true }),
    (error: Error) => send({ done: true, error: error.message }),
  );
