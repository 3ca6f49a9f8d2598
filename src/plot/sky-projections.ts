// The whole sphere on a page twice as wide as it is high. Both coordinates run from -1 to 1, with north at y = 1.

export interface Projection {
  /** The latitude of a row, and the share of the page's width that its 360 degrees take. */
  parallel(y: number): { lat: number; width: number };
  heightOf(lat: number): number;
}

const RADIANS = Math.PI / 180;

const mollweide: Projection = {
  parallel(y) {
    const angle = Math.asin(y);
    return { lat: Math.asin((2 * angle + Math.sin(2 * angle)) / Math.PI) / RADIANS, width: Math.cos(angle) };
  },
  heightOf(lat) {
    let [low, high] = [-1, 1];
    while (high - low > 1e-6) {
      const middle = (low + high) / 2;
      if (this.parallel(middle).lat < lat) low = middle;
      else high = middle;
    }
    return low;
  },
};

/** How the sphere is laid out on the page. */
export type SkyProjection = "mollweide" | "lat-lon";

export const PROJECTIONS: Readonly<Record<SkyProjection, Projection>> = {
  mollweide,
  "lat-lon": { parallel: (y) => ({ lat: 90 * y, width: 1 }), heightOf: (lat) => lat / 90 },
};
