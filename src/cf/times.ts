// Axes of time: numbers with units such as "days since 1950-01-01", or NumPy's datetime64.

import { fail } from "../core/errors.ts";
import { describe } from "../core/text.ts";
import { type Calendar, calendarNamed, dateOf } from "./calendars.ts";
import type { CfVariable } from "./variable.ts";

/** What a date stands for, such as all of July for "2020-07". Instants are milliseconds in the axis's calendar. */
export interface Period {
  readonly start: number;
  readonly end: number;
}

export const DAY = 86_400_000;
/** Beyond this a double no longer counts milliseconds. */
const FARTHEST = 2 ** 53;

const UNITS: readonly [RegExp, number][] = [
  [/^(weeks?|W)$/, 7 * DAY],
  [/^(days?|[dD])$/, DAY],
  [/^(hours?|hrs?|h)$/, 3_600_000],
  [/^(minutes?|mins?|m)$/, 60_000],
  [/^(seconds?|secs?|s)$/, 1000],
  [/^(milliseconds?|msecs?|ms)$/, 1],
  [/^(microseconds?|us)$/, 1e-3],
  [/^(nanoseconds?|ns)$/, 1e-6],
];

const DATE =
  /^(-?\d{1,6})(?:-(\d\d?)(?:-(\d\d?)(?:[T ] *(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)? *(?:Z|UTC|GMT|([+-]| )(\d\d?)(?::?(\d\d))?)?)?)?$/;

function parsePeriod(text: string, calendar: Calendar): Period | undefined {
  const found = DATE.exec(text.trim());
  if (!found) return undefined;
  const [year, month = 1, day = 1, hour = 0, minute = 0, second = 0, , zoneHours = 0, zoneMinutes = 0] = found
    .slice(1)
    .map((part) => (part === undefined ? undefined : Number(part))) as number[];
  if (month < 1 || month > 12 || hour > 23 || minute > 59 || second >= 60) return undefined;
  if (dateOf(calendar, calendar(year, month, day))[2] !== day) return undefined;
  const zone = (found[7] === "-" ? -1 : 1) * (60 * zoneHours + zoneMinutes);
  const start =
    calendar(year, month, day) * DAY + Math.round(((hour * 60 + minute - zone) * 60 + second) * 1000);
  if (found[3] === undefined)
    return {
      start,
      end:
        DAY *
        (found[2] === undefined || month === 12 ? calendar(year + 1, 1, 1) : calendar(year, month + 1, 1)),
    };
  const length = found[6]?.includes(".")
    ? 1
    : found[6]
      ? 1000
      : found[5]
        ? 60_000
        : found[4]
          ? 3_600_000
          : DAY;
  return { start, end: start + length };
}

export class TimeAxis {
  /** `count` of `unit` make one step of the stored numbers. */
  private constructor(
    readonly calendar: Calendar,
    readonly epoch: number,
    readonly unit: number | "month",
    readonly count: number,
  ) {}

  /** Undefined for an array that holds no times. */
  static of({ type, attributes }: CfVariable): TimeAxis | undefined {
    const units = type.kind === "M" ? `${type.unit} since 1970-01-01` : attributes.units;
    const [, count, spelt, since] =
      (typeof units === "string" && /^\s*(\d*)\s*([a-z]+)\s+since\s+(.+)$/i.exec(units)) || [];
    if (!spelt) return undefined;
    const calendar = calendarNamed(
      type.kind === "M" ? "proleptic_gregorian" : (attributes.calendar ?? "standard"),
    );
    const name = spelt.length > 2 ? spelt.toLowerCase() : spelt;
    const months = /^(months?|M)$/.test(name) ? 1 : /^(years?|Y)$/.test(name) ? 12 : 0;
    const unit = months > 0 ? "month" : UNITS.find(([pattern]) => pattern.test(name))?.[1];
    const epoch = parsePeriod(since, calendar)?.start;
    if (unit === undefined || epoch === undefined)
      fail("INVALID_FILE", `The units of time ${describe(units)} cannot be read.`);
    return new TimeAxis(calendar, epoch, unit, (Number(count) || 1) * (months || 1));
  }

  /** NaN for a missing time. */
  instantOf(value: number | bigint): number {
    const steps = value === -(2n ** 63n) ? Number.NaN : Number(value) * this.count;
    const instant =
      this.unit === "month" ? this.#monthsOn(steps) : this.epoch + Math.round(steps * this.unit);
    return Math.abs(instant) < FARTHEST ? instant : Number.NaN;
  }

  /** Whole months go by the calendar, and a fraction by the length of the month that it falls in. */
  #monthsOn(months: number): number {
    const epochDay = Math.floor(this.epoch / DAY);
    const [year, month, day] = dateOf(this.calendar, epochDay);
    const dayAfter = (whole: number): number => {
      const years = Math.floor((month - 1 + whole) / 12);
      return this.calendar(year + years, month + whole - 12 * years, day);
    };
    const whole = Math.floor(months);
    const days = dayAfter(whole) + (months - whole) * (dayAfter(whole + 1) - dayAfter(whole));
    return this.epoch + Math.round((days - epochDay) * DAY);
  }

  periodOf(text: string): Period {
    return (
      parsePeriod(text, this.calendar) ??
      fail(
        "INVALID_ARGUMENT",
        `${describe(text)} is no date of this calendar. Write 2020, 2020-07, 2020-07-15 or 2020-07-15T06:00.`,
      )
    );
  }

  /** As ISO 8601 does, or "NaT". */
  format(instant: number): string {
    if (Number.isNaN(instant)) return "NaT";
    const days = Math.floor(instant / DAY);
    const [year, month, day] = dateOf(this.calendar, days);
    const padded = (number: number, width: number): string => String(Math.abs(number)).padStart(width, "0");
    const time = new Date(instant - days * DAY).toISOString().slice(10, -1).replace(".000", "");
    return `${year < 0 ? "-" : ""}${padded(year, 4)}-${padded(month, 2)}-${padded(day, 2)}${time}`;
  }
}
