// Amazon S3, and the servers that speak its protocol.
import { concatenate, decodeText } from "../../core/bytes.ts";
import { checkOptions, refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { environment } from "../../core/runtime.ts";
import { encodeKey, errorCodeIn, RemoteStore } from "./http.ts";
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

  set(key: string, pieces: readonly Uint8Array[], signal?: AbortSignal): Promise<void> {
    const body = pieces.length === 1 ? pieces[0] : concatenate(pieces);
    const ask = async (): Promise<Question> => ({ ...(await this.question(key, "PUT", {})), body });
    return this.request(`write ${this.show(key)}`, ask, [], () => undefined, signal);
  }

  delete(key: string, signal?: AbortSignal): Promise<void> {
    return this.request(
      `delete ${this.show(key)}`,
      () => this.question(key, "DELETE", {}),
      [404],
      () => undefined,
      signal,
    );
  }

  async list(folder: string, signal?: AbortSignal): Promise<Listing> {
    const prefix = joinKey(this.#prefix, folder).replace(/.$/s, "$&/");
    const what = `list ${this.show(folder)}`;
    const pages: string[] = [];
    const tokens = new Set<string>();
    for (let token: string | undefined = ""; token !== undefined; ) {
      if (tokens.has(token)) fail("FILE_ACCESS", `Cannot ${what}: the server's pages of keys never end.`);
      tokens.add(token);
      const query = `${token && `continuation-token=${encodeURIComponent(token)}&`}delimiter=%2F&list-type=2&prefix=${encodeURIComponent(prefix)}`;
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
          .map((key) => key.slice(prefix.length).replace(/\/$/, ""))
          .filter(Boolean),
      ),
    ];
    const stamp = pages.flatMap((page) => elements(page, "<ETag>")).join();
    return { files: names("<Key>"), folders: names(String.raw`<CommonPrefixes>\s*<Prefix>`), stamp };
  }
}
