export const METHODS = [
  "auto",
  "tree",
  "brute",
  "brute-generic",
  "brute-fixed-d",
  "brute-fixed-dk",
  "brute-registers",
  "brute-tiled",
  "brute-nearest",
  "naive",
] as const;

export type Method = (typeof METHODS)[number];
