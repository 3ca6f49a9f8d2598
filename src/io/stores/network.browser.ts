// A browser applies its own proxy settings.
import type { Network } from "./exchange.ts";

export const network: Network = {
  fetch: (url, init) => fetch(url, init),
  proxyFor: async () => undefined,
};
