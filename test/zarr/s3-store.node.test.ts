// What writers ask of S3 beyond get and set, on the mock and on a real server alike.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { S3Store } from "../../dist/io/stores/s3.js";
import { hasS3, startS3 } from "../support/s3.ts";
import { mockS3, s3Error } from "../support/s3-mock.ts";

const bytes = (text) => [new TextEncoder().encode(text)];
const textOf = async (store, key) =>
  (await store.get(key).then((got) => got && Buffer.from(got)))?.toString();

async function versionOf(store, key) {
  const reader = store.open(key);
  await reader.read({ offset: 0, length: 1 });
  return reader.version;
}

describe.each(hasS3 ? ["the mock", "SeaweedFS"] : ["the mock"])("%s", (kind) => {
  let [server, bucket, options] = [undefined, "bucket", mockS3({ pageSize: 2 }).options];
  beforeAll(async () => {
    if (kind === "the mock") return;
    server = await startS3();
    const { endpoint, accessKeyId, secretAccessKey } = server;
    [bucket, options] = [server.bucket, { fetch, s3: { endpoint, accessKeyId, secretAccessKey } }];
  }, 120_000);
  afterAll(() => server?.stop());
  const storeAt = (prefix, more) => new S3Store(bucket, prefix, { ...options, ...more });

  test("keys are listed at any depth", async () => {
    const store = storeAt("deep");
    const keys = ["007", "a &<ü+", "c/0/0", "c/0/1", "c/1/0"];
    for (const key of [...keys.map((each) => `x/${each}`), "xy"]) await store.set(key, bytes(key));
    expect((await store.keys("x")).sort()).toEqual(keys);
    expect(await store.list("x")).toMatchObject({ files: keys.slice(0, 2), folders: ["c"] });
    expect(await store.keys("none")).toEqual([]);
  });

  test("a copy gives its version, or nothing without a source", async () => {
    const store = storeAt("copies");
    await store.set("a +ü", bytes("one"));
    expect(await store.copy("a +ü", "b")).toBe(await versionOf(store, "b"));
    expect(await store.copy("none", "b")).toBeUndefined();
    expect(await textOf(store, "b")).toBe("one");
  });

  test("a swap writes only over the version that it names", async () => {
    const store = storeAt("swaps");
    expect(await store.swap("a", bytes("one"), undefined)).toBe(true);
    expect(await store.swap("a", bytes("two"), undefined)).toBe(false);
    const first = await versionOf(store, "a");
    expect(await store.swap("a", bytes("three"), first)).toBe(true);
    expect(await store.swap("a", bytes("four"), first)).toBe(false);
    expect(await store.swap("b", bytes("five"), first)).toBe(false);
    expect([await textOf(store, "a"), await textOf(store, "b")]).toEqual(["three", undefined]);
  });

  test("a deletion spares another version", async () => {
    const store = storeAt("deletions");
    await store.set("a", bytes("one"));
    const first = await versionOf(store, "a");
    await store.set("a", bytes("two"));
    await store.delete("a", undefined, first);
    expect(await textOf(store, "a")).toBe("two");
    await store.delete("a", undefined, await versionOf(store, "a"));
    await store.delete("a", undefined, first);
    expect(await textOf(store, "a")).toBeUndefined();
  });

  test.each([
    ["ours", true],
    ["another's, of the same bytes", false],
  ])("after a lost answer, a swap knows that the write was %s", async (key, isOurs) => {
    let requests = 0;
    const fetch = async (url, init) => {
      if (requests++) return options.fetch(url, init);
      await (isOurs ? options.fetch(url, init) : storeAt("lost").swap(key, bytes("same"), undefined));
      throw new TypeError("fetch failed");
    };
    expect(await storeAt("lost", { fetch }).swap(key, bytes("same"), undefined)).toBe(isOurs);
  });
});

test("a server that knows no conditions gets plain requests", async () => {
  const mock = mockS3();
  const fetch = async (url, init) =>
    Object.keys(init.headers).some((name) => name.startsWith("if-"))
      ? s3Error(501, "NotImplemented")
      : mock.fetch(url, init);
  const store = new S3Store("bucket", "", { s3: mock.s3, fetch });
  expect(await store.swap("a", bytes("one"), undefined)).toBe(true);
  expect(await textOf(store, "a")).toBe("one");
  await store.delete("a", undefined, await versionOf(store, "a"));
  expect(mock.objects.size).toBe(0);
});

test("a copy that fails after its 200 is no success", async () => {
  const fetch = async () => s3Error(200, "InternalError");
  const store = new S3Store("bucket", "", { s3: mockS3().s3, fetch, retries: 1 });
  await expect(store.copy("a", "b")).rejects.toThrow("the copy broke off (InternalError), in 2 tries");
});
