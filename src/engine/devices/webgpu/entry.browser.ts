export const NO_ADAPTER_ADVICE = "Check that hardware acceleration is on in the browser.";

export async function gpuEntry(): Promise<GPU> {
  const gpu: GPU | undefined = globalThis.navigator?.gpu;
  if (!gpu)
    throw new Error("this browser has no WebGPU, or the page is not served over HTTPS or from localhost.");
  return gpu;
}
