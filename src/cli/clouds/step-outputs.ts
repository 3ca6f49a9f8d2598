// Writes a step's cloud to each output. All are checked before the work starts.

import { basename } from "node:path";
import type { TypedArray } from "../../core/dtypes.ts";
import { publicLocation } from "../../core/secrets.ts";
import type { PointBatches } from "../../formats/points/batches.ts";
import type { PointCloud } from "../../formats/points/cloud.ts";
import { checkCanSavePoints, savePoints } from "../../formats/points/save.ts";
import { checkCanWrite, writeFiles } from "../../io/files.ts";
import { type ColorFlags, openDevice } from "../flags.ts";
import { isPng } from "../outputs.ts";
import { notice } from "../terminal.ts";
import { checkPaths, drawCloud } from "./outputs.ts";
import type { StepFlags } from "./step-inputs.ts";

/** How a picture is coloured, if not by height. The flags override it. */
export interface Colouring extends Pick<ColorFlags, "label" | "colormap"> {
  values(cloud: PointCloud): TypedArray;
}

export interface CloudOutputs {
  readonly paths: readonly string[];
  /** Batches are read once for each output. */
  write(points: PointCloud | PointBatches, colouring?: Colouring): Promise<void>;
}

export async function planCloudOutputs(sources: readonly string[], flags: StepFlags): Promise<CloudOutputs> {
  const paths = flags.output ?? [];
  checkPaths(paths, sources, flags);
  for (const path of paths) await (isPng(path) ? checkCanWrite(path) : checkCanSavePoints(path));
  const title = sources.map((source) => basename(publicLocation(source))).join(" to ");

  const draw = async (points: PointCloud | PointBatches, colouring?: Colouring): Promise<Uint8Array> => {
    const cloud =
      "data" in points ? points : await (await import("../../points/select.ts")).select(points, "true");
    return drawCloud(cloud, colouring?.values(cloud), { title, ...colouring, ...flags });
  };
  const write: CloudOutputs["write"] = async (points, colouring) => {
    if ("data" in points) for (const note of points.notes) notice(note);
    // A picture may be refused, and then no file should have changed.
    const bytes = paths.some(isPng) && (await draw(points, colouring));
    for (const path of paths.filter((path) => !isPng(path)))
      for (const note of (await savePoints(path, points, { device: await openDevice(flags) })).notes)
        notice(`${path}: ${note}`);
    if (bytes) await writeFiles(paths.filter(isPng).map((path) => ({ path, bytes })));
  };
  return { paths, write };
}
