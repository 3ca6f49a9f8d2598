// The mathematics of four-vectors, for kernels' values and for the nodes of an analysis alike. Radians throughout.

/** A four-vector as colliders store it. `T` is what holds each part, such as a flat column. */
export interface Polar<T> {
  /** The transverse momentum. */
  readonly pt: T;
  /** The pseudorapidity. */
  readonly eta: T;
  /** The azimuth, in radians. */
  readonly phi: T;
  /** Only its square matters. */
  readonly mass: T;
}

/** A four-vector by its momentum and energy. `T` is what holds each part, such as a flat column. */
export interface Cartesian<T> {
  /** The momentum along x. */
  readonly px: T;
  /** The momentum along y. */
  readonly py: T;
  /** The momentum along the beam. */
  readonly pz: T;
  /** The energy. */
  readonly e: T;
}

/** One of a sum. */
export interface Term<T> extends Polar<T> {
  /** Its momentum, if that is at hand. */
  readonly p?: T;
  /** -1 subtracts it. */
  readonly sign?: number;
}

/** What evaluates the formulas, as `f` does in kernels. */
export type Notation<T> = (strings: TemplateStringsArray, ...operands: (T | number)[]) => T;

/** Each part from the others. */
export function partsIn<T>(f: Notation<T>) {
  const timelike = (squared: T) => f`${squared} < 0 ? 0 : ${squared}`;
  return {
    px: (pt: T, phi: T) => f`${pt} * cos(${phi})`,
    py: (pt: T, phi: T) => f`${pt} * sin(${phi})`,
    pz: (pt: T, eta: T) => f`${pt} * sinh(${eta})`,
    energy: (pt: T, pz: T, mass: T) => f`sqrt(${pt} ** 2 + ${pz} ** 2 + ${mass} ** 2)`,
    p: (pt: T, pz: T) => f`sqrt(${pt} ** 2 + ${pz} ** 2)`,
    pt: (px: T, py: T) => f`sqrt(${px} ** 2 + ${py} ** 2)`,
    phi: (px: T, py: T) => f`atan2(${py}, ${px})`,
    eta: (pt: T, pz: T) =>
      f`${pt} != 0 ? asinh(${pz} / ${pt}) : ${pz} > 0 ? Infinity : ${pz} < 0 ? -Infinity : abs(${pz})`,
    rapidity: (e: T, pz: T) => f`atanh(${pz} / ${e})`,
    /** Quick, but it cancels where the mass is far below the energy. `massesIn` does not. */
    massSquared: (e: T, px: T, py: T, pz: T) => f`${e} ** 2 - (${px} ** 2 + ${py} ** 2 + ${pz} ** 2)`,
    /** A spacelike vector counts as massless. */
    timelike,
    mass: (squared: T) => f`sqrt(${timelike(squared)})`,
  };
}

/**
 * The squared masses of sums, from the stored masses and the differences of angles, so that nothing cancels however
 * light and collinear the terms are. `exact` must keep a difference from being merged into what uses it.
 */
export function massesIn<T>(f: Notation<T>, exact: Notation<T> = f) {
  /** A vector is a massless one of the same momentum, plus the `excess` of its energy at rest. */
  const split = ({ pt, eta, mass, p = f`${pt} * cosh(${eta})` }: Term<T>) => {
    const e = f`sqrt(${p} ** 2 + ${mass} ** 2)`;
    return { p, e, excess: f`${e} == 0 ? 0 : ${mass} ** 2 / (${e} + ${p})` };
  };

  /** `opening` is (cosh Δη - cos Δφ) / 2. */
  const anglesBetween = (a: Polar<T>, b: Pick<Polar<T>, "eta" | "phi">) => {
    const [deta, dphi] = [exact`${a.eta} - ${b.eta}`, exact`${a.phi} - ${b.phi}`];
    const [sinh, sin] = [f`sinh(0.5 * ${deta})`, f`sin(0.5 * ${dphi})`];
    return { dphi, sinh, sin, opening: f`${sinh} ** 2 + ${sin} ** 2` };
  };

  const twiceProduct = (a: Term<T>, b: Term<T>): T => {
    const [one, two, { opening }] = [split(a), split(b), anglesBetween(a, b)];
    return f`2 * (${one.excess} * ${two.e} + ${one.p} * ${two.excess}) + 4 * ${a.pt} * ${b.pt} * ${opening}`;
  };

  return {
    /** Of a few terms, pair by pair: Σ m² + 2 Σ pᵢ·pⱼ. */
    ofFew(terms: readonly Term<T>[]): T {
      const products = terms.flatMap((b, n) =>
        terms.slice(0, n).map((a) => f`${(a.sign ?? 1) * (b.sign ?? 1)} * ${twiceProduct(a, b)}`),
      );
      return [...terms.map(({ mass }) => f`${mass} ** 2`), ...products].reduce((a, b) => f`${a} + ${b}`);
    },

    /**
     * What each of many terms adds to the totals of `ofMany`: its momentum, its excess, how far its momentum along
     * `axis` falls short of the whole, and its two components across that. The axis must be that of the greatest momentum.
     */
    shares(term: Term<T>, axis: Pick<Polar<T>, "eta" | "phi">): T[] {
      const [{ p, excess }, { dphi, sinh, sin, opening }] = [split(term), anglesBetween(term, axis)];
      const scale = f`2 * ${term.pt} / cosh(${axis.eta})`;
      const tilt = f`cosh(0.5 * (${term.eta} + ${axis.eta})) * ${sinh} + sinh(${axis.eta}) * ${sin} ** 2`;
      return [p, excess, f`${scale} * ${opening}`, f`${term.pt} * sin(${dphi})`, f`${scale} * ${tilt}`];
    },

    /** The massless part is a variance of directions about the heaviest, which loses at most a factor of their number. */
    ofMany([p, excess, lag, turn, tilt]: readonly T[]): T {
      return f`${excess} * (2 * ${p} + ${excess}) + (${lag} * (2 * ${p} - ${lag}) - ${turn} ** 2 - ${tilt} ** 2)`;
    },
  };
}

/** How many values `shares` gives. */
export const SHARES = 5;
