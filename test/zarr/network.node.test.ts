// Redirects and proxies, between servers on loopback.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import * as zarr from "nearfield/zarr";
import { chromium } from "playwright";
import { build } from "vite";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { S3Store } from "../../dist/io/stores/s3.js";
import { launchOptions } from "../support/chromium.ts";
import { inProject, scratchFolder } from "../support/processes.ts";
import { counting, serve } from "./helpers.ts";

const files = new Map();
await zarr.save(files, counting([4, 50]), { chunks: [1, 50], shards: [4, 50] });
const headers = { "X-Api-Key": "SECRET" };
const cell = async (location, options) => (await (await zarr.open(location, options)).read("2, 1")).data[0];
const traceOf = ({ requests }) => JSON.stringify(requests.map(({ url, headers }) => [url, headers]));

function allowPages(request, response) {
  response
    .setHeader("access-control-allow-origin", "*")
    .setHeader("access-control-allow-headers", "x-api-key, authorization, range");
  return request.method === "OPTIONS" && response.end();
}

/** `home` wants the key for its files. It sends /near/ to itself, /far/ to `away`, and /round/ to itself through `away`. */
async function redirecting(pages = []) {
  const redirect = ({ url }, response, targets) => {
    const [, first, rest] = /^\/(\w+)(\/[^?]*)/.exec(url) ?? [];
    return first in targets && response.writeHead(302, { location: targets[first] + rest }).end();
  };
  const away = await serve(
    files,
    (request, response) => allowPages(request, response) || redirect(request, response, { back: home.url }),
  );
  const home = await serve(new Map([...files, ...pages]), (request, response) => {
    if (request.url.endsWith(".js")) response.setHeader("content-type", "text/javascript");
    if (/\.(js|html)$/.test(request.url)) return false;
    const targets = { near: "", far: away.url, round: `${away.url}/back`, loop: "/loop" };
    return (
      allowPages(request, response) ||
      redirect(request, response, targets) ||
      (request.headers["x-api-key"] !== "SECRET" && response.writeHead(401).end())
    );
  });
  return { home, away };
}

describe("redirects", () => {
  test("headers, a password and a query stay with their origin, and ranges go on", async () => {
    const { home, away } = await redirecting();
    const at = (path) => `${home.url.replace("//", "//me:SECRET@")}/${path}?token=SECRET`;
    expect(await cell(at("near"), { headers })).toBe(102);
    expect(await cell(at("far"), { headers })).toBe(102);
    expect(await cell(at("far"), { headers, fetch })).toBe(102);
    expect(await cell(`${home.url}/far`)).toBe(102);
    await expect(cell(at("round"), { headers })).rejects.toThrow(/401. The request was redirected/);
    await expect(cell(at("loop"), { headers })).rejects.toThrow("answered 302");
    expect(traceOf(away)).toContain("bytes=");
    expect(traceOf(away)).not.toMatch(/SECRET|authorization/);
  });

  test("S3's signature and token stay too, and a write is not redirected", async () => {
    const { home, away } = await redirecting();
    const s3 = { endpoint: home.url, accessKeyId: "id", secretAccessKey: "key", sessionToken: "SECRET" };
    expect(await cell("s3://far", { s3, headers })).toBe(102);
    for (const anonymous of [false, true]) {
      const store = new S3Store("far", "", { s3: { ...s3, anonymous } });
      await expect(store.set("zarr.json", [Uint8Array.of(1)])).rejects.toThrow("answered 302");
    }
    expect(traceOf(away)).not.toMatch(/SECRET|authorization/);
  });

  test.skipIf(!process.env.CHROMIUM)(
    "they stay in Chromium, on a page of that origin or another",
    async () => {
      const root = scratchFolder();
      const script = `import { open } from "${inProject("dist/zarr/index.js")}"; window.openArray = open;`;
      writeFileSync(`${root}/index.html`, `<script type="module">${script}</script>`);
      await build({ root, configFile: false, logLevel: "error" });
      const pages = ["index.html", ...readdirSync(`${root}/dist/assets`).map((name) => `assets/${name}`)].map(
        (path) => [`/${path}`, readFileSync(`${root}/dist/${path}`)],
      );
      const [{ home, away }, { home: other }] = [await redirecting(pages), await redirecting(pages)];
      const browser = await chromium.launch(launchOptions);
      onTestFinished(() => browser.close());
      for (const site of [home, other]) {
        const page = await browser.newPage();
        await page.goto(`${site.url}/index.html`);
        for (const path of ["near", "far"]) {
          const read = async ([location, headers]) =>
            (await (await window.openArray(location, { headers })).read("2, 1")).data[0];
          const location = `${home.url.replace("//", "//me:SECRET@")}/${path}?token=SECRET`;
          expect(await page.evaluate(read, [location, headers])).toBe(102);
        }
      }
      expect(traceOf(away)).not.toMatch(/SECRET|Basic/);
    },
  );
});

describe("proxies", () => {
  afterEach(() => vi.unstubAllEnvs());
  const setProxies = (values) => {
    for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
    for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  };
  /** It answers for any host from `files`. */
  const startProxy = (intercept = () => false) =>
    serve(files, (request, response) => {
      request.asked = request.url;
      request.url = new URL(request.url).pathname;
      return intercept(request, response);
    });

  test("HTTP_PROXY carries reads, with its login, and NO_PROXY spares a host", async () => {
    const [proxy, direct] = [await startProxy(), await serve(files)];
    setProxies({ HTTP_PROXY: proxy.url.replace("//", "//me:word@") });
    expect(await cell(direct.url)).toBe(102);
    expect(direct.requests).toHaveLength(0);
    expect(proxy.requests[0].asked).toBe(`${direct.url}/zarr.json`);
    expect(proxy.requests[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("me:word")}`);
    proxy.requests.length = 0;
    setProxies({ http_proxy: proxy.url, NO_PROXY: "example.org,127.0.0.1" });
    expect(await cell(direct.url)).toBe(102);
    expect(proxy.requests).toHaveLength(0);
  });

  test("a domain in NO_PROXY covers its hosts", async () => {
    const { network } = await import("../../dist/io/stores/network.node.js");
    setProxies({ HTTPS_PROXY: "127.0.0.1:1", NO_PROXY: "lab.test" });
    const hosts = ["lab.test", "s3.lab.test:9000", "slab.test"];
    const agents = await Promise.all(hosts.map((host) => network.proxyFor(new URL(`https://${host}`))));
    expect(agents.map((agent) => agent?.proxy.href)).toEqual([undefined, undefined, "http://127.0.0.1:1/"]);
  });

  test("bodies, encodings and short answers are as without a proxy", async () => {
    const written = [];
    const proxy = await startProxy(async (request, response) => {
      if (request.method === "PUT")
        written.push(request.headers["content-length"], ...(await request.toArray())[0]);
      if (request.method !== "GET") return response.writeHead(204).end();
      if (request.url.endsWith("packed"))
        return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(Uint8Array.of(7)));
      return [response.writeHead(200, { "content-length": 9 }).write("abc", () => response.destroy())];
    });
    setProxies({ HTTP_PROXY: proxy.url });
    const store = new S3Store("bucket", "", { s3: { endpoint: proxy.url, anonymous: true }, retries: 0 });
    await store.set("a", [Uint8Array.of(5, 6)]);
    expect(written).toEqual(["2", 5, 6]);
    expect([...(await store.get("packed"))]).toEqual([7]);
    await expect(store.get("short")).rejects.toThrow("the connection failed");
  });

  test("HTTPS_PROXY is asked for a tunnel, and sees no header", async () => {
    const asked = [];
    const proxy = createServer().on("connect", (request, socket) => {
      asked.push(request.url, request.headers["x-api-key"]);
      socket.end("HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n");
    });
    await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => proxy.close());
    const { port } = proxy.address();
    setProxies({ HTTPS_PROXY: `127.0.0.1:${port}` });
    await expect(cell(`https://127.0.0.1:${port}`, { headers })).rejects.toThrow("answered 407");
    expect(asked).toEqual([`127.0.0.1:${port}`, undefined]);
    setProxies({ HTTPS_PROXY: `socks5://me:SECRET@127.0.0.1:${port}` });
    await expect(cell(`https://127.0.0.1:${port}`)).rejects.toThrow(
      /HTTPS_PROXY must be an http or https URL.$/,
    );
  });
});
