// The engine's primitives. They have no peers: each stands beside its roof on the same device.
import { benchPrimitives } from "../dist/bench/primitives/harness.js";
import { TABLE_HEADER, tableRow } from "../dist/bench/table.js";

export async function run({ devices, size, only }) {
  console.log(TABLE_HEADER);
  for (const device of devices)
    for await (const [timing] of benchPrimitives(device, size, only)) console.log(tableRow(timing));
}
