// Amazon S3, and the servers that speak its protocol.
import { concatenate, decodeText } from "../../core/bytes.ts";
import { refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { checkOptions } from "../../core/options.ts";
import { environment } from "../../core/runtime.ts";
import { ABSENT, BadRequest, encodeKey, errorCodeIn, RemoteStore } from "./http.ts";
import { type Answer, PassingFault, type Question, type RequestOptions } from "./requests.ts";
import { joinKey, type Listing } from "./store.ts";

/** The keys come all from here or all from the environment. Profiles and instance roles are not consulted. */
export interface S3Options {
  /** By default `AWS_ENDPOINT_URL_S3` or `AWS_ENDPOINT_URL`, or else Amazon's. */
  readonly endpoint?: string;
  /** By default `AWS_REGION` or `AWS_DEFAULT_REGION`, or else us-east-1. */
  readonly region?: string;
  /** By default `AWS_ACCESS_KEY_ID`. */
  readonly accessKeyId?: string;
  /** By default `AWS_SECRET_ACCESS_KEY`. */
  readonly secretAccessKey?: string;
  /** By default `AWS_SESSION_TOKEN`. */
  readonly sessionToken?: string;
  /** Signs nothing, even if there are keys; by default `AWS_NO_SIGN_REQUEST`. Without keys, requests are anonymous anyway. */
  readonly anonymous?: boolean;
}

interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

const REGION = /^[\w-]+$/;
/** Tells our own conditional write from another's of the same bytes. */
const WRITE_MARK = "x-amz-meta-write";
/** The answers to a condition that does not hold, or that the server does not know. */
const UNMET = [404, 409, 412, 501];
const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Keys come all from the options or all from the environment. */
function keysOf(options: S3Options): Keys | undefined {
  if (options.anonymous ?? /^(1|yes|true)$/i.test(environment("AWS_NO_SIGN_REQUEST") ?? "")) return undefined;
  const given = [options.accessKeyId, options.secretAccessKey, options.sessionToken];
  const values = given.some(Boolean)
    ? given
    : ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(environment);
  if (
    values.some(
      (value) => value !== undefined && !(typeof value === "string" && /^[ -~]*$/.test(value.trim())),
    )
  )
    fail("INVALID_ARGUMENT", "S3's keys and token must be printable ASCII text.");
  const [accessKeyId, secretAccessKey, sessionToken] = values.map((value) => value?.trim() || undefined);
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  if (accessKeyId || secretAccessKey)
    fail("INVALID_ARGUMENT", "S3 needs both an access key's id and its secret, or neither.");
  return undefined;
}

function endpointOf(options: S3Options): string | undefined {
  const given = options.endpoint ?? environment("AWS_ENDPOINT_URL_S3") ?? environment("AWS_ENDPOINT_URL");
  if (given === undefined) return undefined;
  const url = /^https?:\/\//i.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  return url
    ? url.origin + url.pathname.replace(/\/$/, "")
    : fail("INVALID_ARGUMENT", "S3's endpoint must be an http or https URL.");
}

/** The text of each such element. */
function elements(xml: string, pattern: string): string[] {
  const unescaped = (entity: string, name: string): string =>
    name.startsWith("#")
      ? String.fromCodePoint(Math.min(Number(`0${name.slice(1)}`) || 0, 0x10ffff))
      : (ENTITIES[name] ?? entity);
  return Array.from(xml.matchAll(new RegExp(`${pattern}([^<]*)<`, "g")), ([, text]) =>
    text.replace(/&(#?\w+);/g, unescaped),
  );
}

/** A server that shows no ETag gives an empty version, on which no condition can rest. */
function conditionOf(version: string | undefined): Question["headers"] {
  if (version === undefined || version === ABSENT) return { "if-none-match": "*" };
  return version ? { "if-match": version } : {};
}

export class S3Store extends RemoteStore {
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #endpoint: string | undefined;
  readonly #keys: Keys | undefined;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #region: string;

  constructor(bucket: string, prefix: string, options: RequestOptions & { readonly s3?: S3Options }) {
    const { s3 = {} } = options;
    checkOptions("s3", s3, [
      "endpoint",
      "region",
      "accessKeyId",
      "secretAccessKey",
      "sessionToken",
      "anonymous",
    ]);
    if (!/^\w[\w.-]*$/.test(bucket))
      fail("INVALID_ARGUMENT", "An S3 location is s3://BUCKET/PATH, with no keys in it.");
    const endpoint = endpointOf(s3);
    const shown = joinKey(`s3://${bucket}`, prefix);
    super(`${endpoint} ${shown}`, shown, options);
    this.#bucket = bucket;
    this.#prefix = prefix;
    this.#endpoint = endpoint;
    this.#keys = keysOf(s3);
    this.#region = s3.region ?? environment("AWS_REGION") ?? environment("AWS_DEFAULT_REGION") ?? "us-east-1";
    if (!REGION.test(this.#region)) refuse("S3's region", 'a name such as "eu-west-1"', this.#region);
  }

  get #bucketUrl(): string {
    if (this.#endpoint) return `${this.#endpoint}/${this.#bucket}`;
    const host = `s3.${this.#region}.amazonaws.com${this.#region.startsWith("cn-") ? ".cn" : ""}`;
    // Amazon's certificate covers only a bucket whose name is one label.
    return /^[a-z\d-]+$/.test(this.#bucket)
      ? `https://${this.#bucket}.${host}`
      : `https://${host}/${this.#bucket}`;
  }

  async #sign(url: string, method: Question["method"], headers: Question["headers"]): Promise<Question> {
    // A redirect would carry the token to another host.
    const question: Question = {
      url: new URL(url),
      method,
      headers,
      redirect: this.#keys ? "manual" : "follow",
    };
    if (!this.#keys) return question;
    const { AwsV4Signer } = await import("aws4fetch");
    const settings = { url, method, headers, service: "s3", region: this.#region, cache: this.#signingKeys };
    const signed: Record<string, string> = {};
    (await new AwsV4Signer({ ...this.#keys, ...settings }).sign()).headers.forEach((value, name) => {
      signed[name] = value;
    });
    return { ...question, headers: signed };
  }

  protected question(
    key: string,
    method: Question["method"],
    headers: Question["headers"],
  ): Promise<Question> {
    return this.#sign(`${this.#bucketUrl}/${encodeKey(joinKey(this.#prefix, key))}`, method, headers);
  }

  /** Amazon names the bucket's region when it is asked in another. */
  protected override advise(answer: Answer): string {
    const region = answer.headers.get("x-amz-bucket-region");
    const isMisplaced = answer.status === 301 || errorCodeIn(answer) === "AuthorizationHeaderMalformed";
    if (isMisplaced && region && REGION.test(region) && !this.#endpoint) {
      this.#region = region;
      throw new PassingFault(`the bucket is in the region ${region}`);
    }
    if (answer.status !== 403) return "";
    return this.#keys
      ? " Check the keys and their rights."
      : " The request was anonymous: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.";
  }

  #put(key: string, pieces: readonly Uint8Array[], headers: Question["headers"]): () => Promise<Question> {
    const body = pieces.length === 1 ? pieces[0] : concatenate(pieces);
    return async () => ({ ...(await this.question(key, "PUT", headers)), body });
  }

  set(key: string, pieces: readonly Uint8Array[], signal?: AbortSignal): Promise<void> {
    return this.request(`write ${this.show(key)}`, this.#put(key, pieces, {}), [], () => undefined, signal);
  }

  async swap(
    key: string,
    pieces: readonly Uint8Array[],
    version: string | undefined,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const what = `write ${this.show(key)}`;
    const mark = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const put = this.#put(key, pieces, { ...conditionOf(version), [WRITE_MARK]: mark });
    let tries = 0;
    const ask = (): Promise<Question> => {
      tries++;
      return put();
    };
    const status = await this.request(what, ask, UNMET, (answer) => answer.status, signal);
    if (status === 501) await this.set(key, pieces, signal);
    if (status === 501 || status < 300) return true;
    if (tries === 1) return false;
    // What changed the object may have been an earlier try, whose answer was lost.
    const isOurs = ({ status, headers, body }: Answer): boolean => {
      if (status === 404) return false;
      if (headers.has(WRITE_MARK)) return headers.get(WRITE_MARK) === mark;
      const written = concatenate(pieces);
      return body.length === written.length && body.every((byte, n) => byte === written[n]);
    };
    return this.request(what, () => this.question(key, "GET", {}), [404], isOurs, signal);
  }

  async copy(from: string, to: string, signal?: AbortSignal): Promise<string | undefined> {
    const what = `copy ${this.show(from)} to ${this.show(to)}`;
    const source = { "x-amz-copy-source": `/${this.#bucket}/${encodeKey(joinKey(this.#prefix, from))}` };
    const accept = (answer: Answer): string | undefined => {
      if (answer.status === 404) return undefined;
      // The status is sent before the copying starts, so a failure shows only in the body.
      const [tag] = elements(decodeText(answer.body, "utf-8"), "<ETag>");
      if (!tag) throw new PassingFault(`the copy broke off (${errorCodeIn(answer) ?? "no result"})`);
      return tag.startsWith('"') ? tag : `"${tag}"`;
    };
    try {
      return await this.request(what, () => this.question(to, "PUT", source), [404], accept, signal);
    } catch (error) {
      // SeaweedFS calls a missing source a bad argument.
      const isAbsent = async () => !(await this.open(from, signal).read({ offset: 0, length: 1 }));
      if (error instanceof BadRequest && (await isAbsent())) return undefined;
      throw error;
    }
  }

  async delete(key: string, signal?: AbortSignal, version?: string): Promise<void> {
    if (version === ABSENT) return;
    const ask = () => this.question(key, "DELETE", version ? conditionOf(version) : {});
    const also = version ? UNMET : [404];
    const status = await this.request(`delete ${this.show(key)}`, ask, also, (each) => each.status, signal);
    if (status === 501) await this.delete(key, signal);
  }

  /** The names are relative to the folder. Without `isShallow`, all are files. */
  async #listing(folder: string, isShallow: boolean, signal?: AbortSignal): Promise<Listing> {
    const prefix = joinKey(this.#prefix, folder).replace(/.$/s, "$&/");
    const what = `list ${this.show(folder)}`;
    const pages: string[] = [];
    const tokens = new Set<string>();
    for (let token: string | undefined = ""; token !== undefined; ) {
      if (tokens.has(token)) fail("FILE_ACCESS", `Cannot ${what}: the server's pages of keys never end.`);
      tokens.add(token);
      const query = `${token && `continuation-token=${encodeURIComponent(token)}&`}${isShallow ? "delimiter=%2F&" : ""}list-type=2&prefix=${encodeURIComponent(prefix)}`;
      const ask = (): Promise<Question> => this.#sign(`${this.#bucketUrl}?${query}`, "GET", {});
      const page: string = await this.request(what, ask, [], ({ body }) => decodeText(body, "utf-8"), signal);
      if (!page.includes("</ListBucketResult>"))
        fail("FILE_ACCESS", `Cannot ${what}: the server's answer is no listing.`);
      pages.push(page);
      token =
        elements(page, "<IsTruncated>")[0] === "true"
          ? (elements(page, "<NextContinuationToken>")[0] ?? "")
          : undefined;
    }
    const names = (pattern: string): string[] => [
      ...new Set(
        pages
          .flatMap((page) => elements(page, pattern))
          .filter((key) => isShallow || !key.endsWith("/"))
          .map((key) => key.slice(prefix.length).replace(/\/$/, ""))
          .filter(Boolean),
      ),
    ];
    const stamp = pages.flatMap((page) => elements(page, "<ETag>")).join();
    return { files: names("<Key>"), folders: names(String.raw`<CommonPrefixes>\s*<Prefix>`), stamp };
  }

  list(folder: string, signal?: AbortSignal): Promise<Listing> {
    return this.#listing(folder, true, signal);
  }

  async keys(folder: string, signal?: AbortSignal): Promise<string[]> {
    return [...(await this.#listing(folder, false, signal)).files];
  }
}
