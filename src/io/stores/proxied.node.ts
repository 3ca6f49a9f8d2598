// A request through one of Node's agents, in the shape of `fetch`.
import http from "node:http";
import https from "node:https";
import { pipeline, Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";

/** An object may be stored with a Content-Encoding, which `fetch` undoes. */
const DECODERS = new Map<string | undefined, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** It follows no redirect. */
export async function fetchThrough(agent: http.Agent, url: string, init: RequestInit): Promise<Response> {
  const settings = {
    agent,
    method: init.method,
    headers: init.headers as Record<string, string>,
    signal: init.signal ?? undefined,
  };
  const message = await new Promise<http.IncomingMessage>((resolve, reject) =>
    (url.startsWith("https:") ? https : http)
      .request(url, settings, resolve)
      .on("error", reject)
      .end(init.body),
  );
  const head = {
    status: message.statusCode as number,
    headers: Object.entries(message.headers).map(([name, value]): [string, string] => [name, String(value)]),
  };
  if ([204, 205, 304].includes(head.status)) {
    message.resume();
    return new Response(null, head);
  }
  const decoder = DECODERS.get(message.headers["content-encoding"]?.toLowerCase());
  // The last stream carries the errors of both.
  const body = decoder ? pipeline(message, decoder(), () => undefined) : message;
  return new Response(Readable.toWeb(body) as ReadableStream, head);
}
