// A small S3 in memory, as a `fetch` function. It checks no signatures.
import { createHash } from "node:crypto";

const escaped = (text) => text.replace(/[&<>"'\r]/g, (character) => `&#${character.charCodeAt(0)};`);
const element = (name, text) => `<${name}>${escaped(String(text))}</${name}>`;
const xml = (body, status = 200) =>
  new Response(`<?xml version="1.0" encoding="UTF-8"?>\n${body}`, { status });

export const etagOf = (bytes) => `"${createHash("md5").update(bytes).digest("hex")}"`;
export const s3Error = (status, code) => xml(`<Error>${element("Code", code)}</Error>`, status);

/**
 * One bucket. `objects` maps each key to its bytes, and may be changed at will; `options` opens it. A request
 * takes effect within the call to `fetch`, before any wait.
 */
export function mockS3({ bucket = "bucket", pageSize = 1000, objects = new Map() } = {}) {
  const endpoint = "http://127.0.0.1:1";
  const metadata = new WeakMap();

  function list(query) {
    const [prefix, delimiter, after] = ["prefix", "delimiter", "continuation-token"].map(
      (name) => query.get(name) ?? "",
    );
    const nameOf = (key) => {
      const end = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
      return end < 0 ? key : key.slice(0, end + 1);
    };
    const names = [...new Set([...objects.keys()].filter((key) => key.startsWith(prefix)).map(nameOf))]
      .sort()
      .filter((name) => name > after);
    const page = names.slice(0, Math.min(pageSize, Number(query.get("max-keys") ?? pageSize)));
    const isEncoded = query.get("encoding-type") === "url";
    const spelt = (name) => (isEncoded ? encodeURIComponent(name).replaceAll("%20", "+") : name);
    const entries = page.map((name) =>
      delimiter && name.includes(delimiter, prefix.length)
        ? `<CommonPrefixes>${element("Prefix", spelt(name))}</CommonPrefixes>`
        : `<Contents>${element("Key", spelt(name))}${element("ETag", etagOf(objects.get(name)))}${element("Size", objects.get(name).length)}</Contents>`,
    );
    const isTruncated = names.length > page.length;
    const next = isTruncated ? element("NextContinuationToken", page.at(-1)) : "";
    return xml(
      `<ListBucketResult>${element("Prefix", spelt(prefix))}${isEncoded ? element("EncodingType", "url") : ""}${element("IsTruncated", isTruncated)}${next}${entries.join("")}</ListBucketResult>`,
    );
  }

  function get(bytes, range) {
    const headers = { etag: etagOf(bytes), ...metadata.get(bytes) };
    if (!range) return new Response(bytes.slice(), { headers });
    const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(range);
    const start = first ? Number(first) : Math.max(0, bytes.length - Number(last));
    const end = first && last ? Math.min(bytes.length, Number(last) + 1) : bytes.length;
    if (start >= end) return s3Error(416, "InvalidRange");
    headers["content-range"] = `bytes ${start}-${end - 1}/${bytes.length}`;
    return new Response(bytes.slice(start, end), { status: 206, headers });
  }

  function put(key, headers, body) {
    const source = headers.get("x-amz-copy-source");
    const given = source ? objects.get(decodeURIComponent(source).replace(`/${bucket}/`, "")) : (body ?? []);
    if (!given) return s3Error(404, "NoSuchKey");
    const bytes = new Uint8Array(given);
    const own = Object.fromEntries([...headers].filter(([name]) => name.startsWith("x-amz-meta-")));
    objects.set(key, bytes);
    metadata.set(bytes, source ? metadata.get(given) : own);
    return source
      ? xml(`<CopyObjectResult>${element("ETag", etagOf(bytes))}</CopyObjectResult>`)
      : new Response(null, { headers: { etag: etagOf(bytes) } });
  }

  async function fetch(address, { method = "GET", headers: given, body } = {}) {
    const [url, headers] = [new URL(address), new Headers(given)];
    const [, name, ...path] = url.pathname.split("/").map(decodeURIComponent);
    if (name !== bucket) return s3Error(404, "NoSuchBucket");
    const key = path.join("/");
    if (!key) return list(url.searchParams);
    const bytes = objects.get(key);
    if (!bytes && (method === "GET" || headers.has("if-match"))) return s3Error(404, "NoSuchKey");
    const isUnmet = headers.has("if-match")
      ? headers.get("if-match") !== etagOf(bytes)
      : bytes && headers.get("if-none-match") === "*";
    if (isUnmet) return s3Error(412, "PreconditionFailed");
    if (method === "GET") return get(bytes, headers.get("range"));
    if (method === "PUT") return put(key, headers, body);
    if (method !== "DELETE") return s3Error(405, "MethodNotAllowed");
    objects.delete(key);
    return new Response(null, { status: 204 });
  }

  const s3 = { endpoint, region: "us-east-1", anonymous: true };
  return { objects, fetch, s3, url: `s3://${bucket}`, options: { fetch, s3 } };
}
