// Blosc's byte shuffle of 4-byte values, undone with vectors straight into the rows of a result.
import { programFor } from "../../arrays/programs.ts";
import type { CpuProgram } from "../../devices/cpu/backend.ts";
import { device } from "../../devices/device.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";

/** An item is a row. Workers pass the arguments in this order. */
function body(k: Builder): void {
  const [planes, starts, words] = [
    k.input("planes", "uint8"),
    k.input("starts", "float64"),
    k.output("words", "uint32"),
  ];
  const [count, length] = [k.uniform("count", "index"), k.uniform("length", "index")];
  k.items((row) => {
    const start = f`index(${starts.load(row)})`;
    k.forVectors(0, length, (span) => {
      const [a, b, c, d] = [0, 1, 2, 3].map((plane) =>
        planes.load(span.plus(f`${plane} * ${count} + ${row} * ${length}`)),
      );
      words.store(span.plus(start), f`${a} | (${b} << 8) | (${c} << 16) | (${d} << 24)`);
    });
  });
}

/** The path of the compiled object. */
export async function compileUnshuffler(): Promise<string> {
  const { backend } = await device("native");
  const program = await programFor(backend, "unshuffle", () => ({
    name: "unshuffle",
    dtype: "uint32",
    body,
  }));
  return (program as CpuProgram).handle as string;
}
