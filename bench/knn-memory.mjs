// Prints the device memory that a search takes beyond its results, as a multiple of the points' own.
import { array, device, memoryUsage } from "nearfield";
import { knn } from "nearfield/knn";
import { pointsOf } from "../dist/bench/knn-cases.js";

const size = Number(process.argv[2]);
const on = await device();
const [queries, targets] = await Promise.all(pointsOf({ shape: [1, size, 3] }).map((each) => array(each)));
const before = memoryUsage(on).liveBytes;
const { indices, distances } = await knn(queries, targets, { k: 16 });
// Whatever the call freed is still in the pool.
const { liveBytes, pooledBytes } = memoryUsage(on);
console.log((liveBytes + pooledBytes - before - 4 * (indices.size + distances.size)) / before);
