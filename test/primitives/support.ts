// Primitives are private, so their tests reach into the build.
import { readResident, uploadData } from "../../dist/engine/memory/transfer.js";
import { Workspace } from "../../dist/engine/memory/workspace.js";

export { f } from "nearfield/kernel";

/**
 * Runs `work(call, { upload, read })` on a device, and then frees what it allocated.
 * `upload(data, shape?, dtype?)` gives a resident array, and `read(resident)` a typed one.
 */
export async function onDevice({ backend }, work) {
  const call = new Workspace(undefined);
  call.backend = backend;
  try {
    return await work(call, {
      upload: (...given) => uploadData(call, ...given),
      read: (resident) => readResident(backend, resident),
    });
  } finally {
    call.end();
  }
}
