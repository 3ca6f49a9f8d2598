// Node's own `fetch` ignores the proxy variables. undici would heed them, but adds 1.3 MB to the install.
import type { Agent } from "node:http";
import { fail } from "../../core/errors.ts";
import { environment } from "../../core/runtime.ts";
import { CRAMPED_ADVICE, hasRoomForWasm } from "../../engine/threads/address-space.node.ts";
import type { Network } from "./exchange.ts";

const agents = new Map<string, Agent>();

async function proxyFor({ protocol, host }: URL): Promise<Agent | undefined> {
  const name = `${protocol.slice(0, -1)}_proxy`;
  const given = environment(name) ?? environment(name.toUpperCase());
  if (!given) return undefined;
  const { getProxyForUrl } = await import("proxy-from-env");
  // As in curl, a domain in NO_PROXY covers the hosts within it.
  const domains = /[a-z][^.]*$/.test(host)
    ? host.split(".").map((_, n, all) => all.slice(n).join("."))
    : [host];
  if (domains.some((domain) => !getProxyForUrl(`${protocol}//${domain}`))) return undefined;
  const address = given.includes("://") ? given : `http://${given}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    fail("INVALID_ARGUMENT", `${name.toUpperCase()} must be an http or https URL.`);
  const ProxyAgent =
    protocol === "https:"
      ? (await import("https-proxy-agent")).HttpsProxyAgent
      : (await import("http-proxy-agent")).HttpProxyAgent;
  const key = `${protocol} ${address}`;
  if (!agents.has(key)) agents.set(key, new ProxyAgent(address, { keepAlive: true }));
  return agents.get(key);
}

export const network: Network = {
  proxyFor,
  async fetch(url, init) {
    // Its failure to start would be an unhandled rejection, which ends the process.
    if (!hasRoomForWasm()) fail("OUT_OF_MEMORY", `Node's fetch cannot start. ${CRAMPED_ADVICE}`);
    const agent = await proxyFor(new URL(url));
    if (agent) return (await import("./proxied.node.ts")).fetchThrough(agent, url, init);
    // Each step of a redirect may need a proxy of its own.
    return fetch(url, { ...init, redirect: "manual" });
  },
};
