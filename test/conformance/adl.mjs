// The operation `adl` of the jagged family: the eight queries of examples/adl.mjs, in one pass.
import { analysis } from "nearfield/analysis";
import { withAllQueries } from "../../examples/adl.mjs";

export async function adl(inputs, _params, device) {
  const columns = Object.entries(inputs)
    .filter(([name]) => !name.endsWith("_offsets"))
    .map(([name, content]) => [name, { content, offsets: inputs[`${name.split("_")[0]}_offsets`] }]);
  const { histograms } = await withAllQueries(analysis()).run(Object.fromEntries(columns), { device });
  const cellsOf = (histogram) => {
    const data = histogram.values({ flow: true });
    return { data, shape: [data.length] };
  };
  return Object.fromEntries(Object.entries(histograms).map(([name, each]) => [name, cellsOf(each)]));
}
