// Runs one reference case. It needs no file system, so browsers run the same cases.

export async function runCase(family, { op, params, inputs, outputs, run }, device, load) {
  const loadAll = async (files) =>
    Object.fromEntries(
      await Promise.all(Object.entries(files).map(async ([name, file]) => [name, await load(file)])),
    );
  try {
    // A family whose folder has a layout of its own lists cases that run themselves.
    if (run) return await run(device).then(() => ({ outcome: "passed" }));
    if (!Object.hasOwn(family.operations, op)) throw new Error(`unknown operation "${op}"`);
    const given = await loadAll(inputs);
    if (!device.info.float64 && family.needs64Bits(given))
      return { outcome: "skipped", reason: "its data needs 64 bits" };
    await family.check(family.operations[op], {
      params,
      inputs: given,
      expected: await loadAll(outputs),
      device,
    });
    return { outcome: "passed" };
  } catch (error) {
    return { outcome: "failed", reason: error.message };
  }
}
