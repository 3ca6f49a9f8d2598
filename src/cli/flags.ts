// The flags that several commands share, as they reach a command. commands/shared.ts declares them.

import { type AxisNames, axisNamed } from "../core/indexing/parse.ts";
import type { DeviceChoice } from "../engine/devices/device.ts";
import { type Device, device } from "../engine/devices/device.ts";
import type { TextOptions } from "../formats/text/options.ts";
import type { ColormapName } from "../plot/colormaps.ts";
import type { ColorOptions } from "../plot/options.ts";
import { isNumber } from "./parsers.ts";

export interface DeviceFlags {
  readonly device?: DeviceChoice;
  readonly threads?: number;
  readonly json?: boolean;
}

export interface ColorFlags {
  readonly colormap?: ColormapName;
  readonly range?: [number, number];
  readonly title?: string;
  readonly label?: string;
  readonly log?: boolean;
}

export interface PictureFlags extends ColorFlags {
  readonly origin?: "upper" | "lower";
  readonly at?: number[];
  readonly fps?: number;
}

export interface InputFlags extends TextOptions {
  readonly sel?: string[];
  readonly nearest?: boolean;
  readonly raw?: boolean;
  readonly threads?: number;
}

export interface OutputFlags {
  readonly output?: string[];
  readonly chunks?: string;
  readonly shards?: string;
  readonly codec?: string;
  readonly zarrFormat?: string;
  readonly overwrite?: boolean;
  readonly threads?: number;
}

export function openDevice({ device: choice, threads }: DeviceFlags): Promise<Device> {
  return device(choice, { threads });
}

export function textOptions({ delimiter, decimal, header, encoding }: TextOptions): TextOptions {
  return { delimiter, decimal, header, encoding };
}

export function colorOptions({ colormap, range, log }: ColorFlags): ColorOptions {
  return { colormap, range, scale: log ? "log" : "linear" };
}

/** `--axes`, where an axis is a number or a name. */
export function axesOption(axes: readonly string[] | undefined, names: AxisNames = []): number[] | undefined {
  return axes?.map((axis) => (isNumber(axis) ? Number(axis) : axisNamed(axis, names)));
}

export type Named<T> = Readonly<Record<string, T>>;
