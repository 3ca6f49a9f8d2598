// The part of gifenc that is used. It ships no types.
declare module "gifenc" {
  interface FrameOptions {
    readonly palette?: readonly (readonly number[])[];
    /** In milliseconds, rounded to tens. */
    readonly delay: number;
  }

  interface Encoder {
    writeFrame(pixels: Uint8Array, width: number, height: number, options: FrameOptions): void;
    finish(): void;
    bytes(): Uint8Array;
  }

  export const GIFEncoder: () => Encoder;
}
