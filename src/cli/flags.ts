// Flags that several commands share, and the parsers of their values.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { DeviceChoice } from "../devices/device.ts";
import type { TextOptions } from "../formats/text/options.ts";
import { COLORMAPS, type ColormapName } from "../plot/colormaps.ts";

export interface DeviceFlags {
  readonly device?: DeviceChoice;
  readonly threads?: number;
  readonly json?: boolean;
}

export interface PictureFlags {
  readonly colormap?: ColormapName;
  readonly range?: [number, number];
  readonly title?: string;
  readonly label?: string;
  readonly log?: boolean;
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
  readonly chunks?: string;
  readonly shards?: string;
  readonly codec?: string;
  readonly zarrFormat?: string;
  readonly overwrite?: boolean;
  readonly threads?: number;
}

export interface SteppingFlags extends DeviceFlags, PictureFlags, InputFlags, OutputFlags {
  readonly output?: string[];
  readonly steps?: number;
  readonly boundary?: string[];
  readonly axes?: string[];
  readonly mask?: string;
  readonly holes?: boolean;
  readonly dtype?: "float32" | "float64";
  readonly every?: number;
  readonly snapshots?: string;
  readonly flushBelow?: number;
  readonly profile?: string;
}

export function isNumber(text: string): boolean {
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim());
}

export function number(text: string): number {
  if (isNumber(text)) return Number(text);
  throw new InvalidArgumentError("Expected a number, such as 0.25.");
}

export function words(text: string): string[] {
  return text.split(",").map((word) => word.trim());
}

export function numbers(text: string): number[] {
  if (words(text).every(isNumber)) return words(text).map(Number);
  throw new InvalidArgumentError("Expected numbers with commas between them.");
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** A list of one entry stands for every axis. */
export function oneOrEach<T>(list: T[] | undefined): T | T[] | undefined {
  return list?.length === 1 ? list[0] : list;
}

/** Splits `name=value`, where the name is one that a formula could use. */
export function splitNamed(text: string): { name?: string; value: string } {
  const match = /^\s*([\p{L}_$][\p{L}\p{N}_$]*)\s*=(?!=)\s*(.*)$/su.exec(text);
  return match ? { name: match[1], value: match[2] } : { value: text };
}

export function addDeviceFlags(command: Command): Command {
  return command
    .optionsGroup("Running:")
    .addOption(
      new Option("--device <name>", "where to run; the default is NEARFIELD_DEVICE or auto").choices([
        "auto",
        "native",
        "wasm",
        "webgpu",
      ]),
    )
    .option("--threads <n>", "threads on the CPU; the default is every core", number)
    .option("--json", "print the result as JSON");
}

export function addTextFlags(command: Command): Command {
  return command
    .optionsGroup("Reading text, where the file leaves it open:")
    .option("--delimiter <character>", "what separates cells", (text) =>
      text === "\\t" || text === "tab" ? "\t" : text,
    )
    .addOption(new Option("--decimal <mark>", "the decimal mark").choices([".", ","]))
    .option("--header", "the first row names the columns")
    .option("--no-header", "the first row holds values");
}

export function addZarrInputFlags(command: Command): Command {
  return command
    .optionsGroup("Reading Zarr:")
    .option("--sel <labels>", "select by coordinate value, as in level=500,time=2020-07,lat=30:60", repeated)
    .option("--nearest", "let --sel take the nearest coordinate")
    .option("--raw", "apply no CF masking or scaling");
}

export function addZarrOutputFlags(command: Command): Command {
  return command
    .optionsGroup("Writing Zarr:")
    .option("--chunks <extents>", "such as 1,256,256 or time=1,lat=256; -1 is a whole axis")
    .option("--shards <extents>", "store the chunks together in shards of this shape")
    .option(
      "--codec <name[:level]>",
      "zstd (the default), gzip, zlib, lz4, blosc-lz4, blosc-zstd and so on, or none",
    )
    .addOption(new Option("--zarr-format <version>", "the default is 3").choices(["2", "3"]))
    .option("--overwrite", "replace an array or group that exists");
}

export function addSteppingFlags(command: Command, boundaries: string): Command {
  command
    .option("--steps <n>", "the number of steps (default: 1)", number)
    .option("--boundary <rules>", `one rule, or one for each spatial axis: ${boundaries}`, words)
    .option(
      "--axes <list>",
      "the spatial axes, from 0 or by name; the others are a batch (default: all)",
      words,
    )
    .option("--mask <file>", "cells where this is not 0 are holes, as NaN and empty cells are")
    .option("--no-holes", "leave NaN and empty cells to the arithmetic, as a formula that fills them needs")
    .addOption(new Option("--dtype <type>", "the precision to compute in").choices(["float32", "float64"]))
    .option("--flush-below <value>", "make results smaller than this 0", number)
    .optionsGroup("Output:")
    .option(
      "-o, --output <file>",
      ".zarr, .npy, .npz, .csv, .tsv, .txt, .png, or .gif of the run; may be repeated",
      repeated,
    )
    .option("--snapshots <file>", "write the snapshots, stacked along a new first axis")
    .option("--every <n>", "steps between snapshots or frames (default: about 40 in all)", number)
    .option("--profile <file>", "write a trace for chrome://tracing or Perfetto");
  return addDeviceFlags(addTextFlags(addZarrOutputFlags(addZarrInputFlags(addPictureFlags(command)))));
}

export function addPictureFlags(command: Command): Command {
  return command
    .optionsGroup("Pictures:")
    .addOption(new Option("--colormap <name>", "the default is viridis").choices(COLORMAPS))
    .option("--range <low,high>", "the ends of the colour bar", numbers)
    .option("--log", "a logarithmic colour bar")
    .option("--title <text>", "the title")
    .option("--label <text>", "the colour bar's label")
    .addOption(
      new Option("--origin <corner>", "where row 0 is drawn (default: upper, or north up)").choices([
        "upper",
        "lower",
      ]),
    )
    .option("--at <indices>", "the plane to draw of a field with more axes (default: the middle)", numbers)
    .option("--fps <n>", "frames a second in a GIF (default: 10)", number);
}
