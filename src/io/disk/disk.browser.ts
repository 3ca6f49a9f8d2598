import type { Disk } from "./disk.ts";

export const disk: Disk | undefined = undefined;
