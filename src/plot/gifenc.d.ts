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

  /** Bundlers find this export. Node finds it only on the default one. */
  export const GIFEncoder: (() => Encoder) | undefined;
  const commonJs: { readonly GIFEncoder: () => Encoder };
  export default commonJs;
}
