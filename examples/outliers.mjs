// Statistical outlier removal: node examples/outliers.mjs SCAN.ply CLEAN.ply
import { mean, std } from "nearfield";
import { loadPoints, savePoints } from "nearfield/formats";
import { gather, knn } from "nearfield/knn";

const scan = await loadPoints(process.argv[2]);
const { distances } = await knn(scan, scan, { k: 8, excludeSelf: true });
const spacing = await mean(distances, { axes: 1 });
const limit = (await (await mean(spacing)).item()) + 2 * (await (await std(spacing)).item());
const kept = [...(await spacing.read()).data].flatMap((value, row) => (value <= limit ? [row] : []));
await savePoints(process.argv[3], await gather(scan, kept));
console.log(`Kept ${kept.length} of ${scan.shape[0]} points.`);
