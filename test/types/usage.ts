// Never run: a strict compiler must accept this as it stands, against the built declarations.
import { array, map, max, type NDArray, sum, zeros } from "nearfield";
import { save } from "nearfield/formats";
import { diffuse, stencil } from "nearfield/stencil";

using field = await array({ data: new Float32Array(4), shape: [2, 2] });
using later = await diffuse(field, { steps: 2, out: await zeros([2, 2]) });
using fields = await stencil(
  { u: later, v: field },
  { update: { u: "v" }, onSnapshot: ({ u }) => u.dispose(), every: 1 },
);
await save("fields.npz", await stencil(fields, { update: { u: "2 * u" } }));
// @ts-expect-error: w is not a field.
await stencil({ u: later }, { update: { w: "u" } });

export const anyType: NDArray = field;
export const floats: Float32Array = (await field.read()).data;
export const doubles: Float64Array = (await (await sum(field)).read()).data;
export const wide: BigInt64Array = (await (await max(new BigInt64Array(1))).read()).data;
export const bytes: Uint8Array = (await (await map({ field }, "field > 0", { dtype: "uint8" })).read()).data;
export const shorts: Int16Array = (await anyType.read({ into: new Int16Array(4) })).data;
export const number: number =
  (await fields.u.read()).data[0] + (await (await map({ later }, "later")).read()).data[0];
// @ts-expect-error: it holds float32.
export const wrong: Int32Array = (await field.read()).data;
