import * as zarr from "nearfield/zarr";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runNode } from "../support/processes.ts";
import { hasS3, startS3 } from "../support/s3.ts";
import { counting, expectRealStoresAt, hasRealStores, realFiles } from "./helpers.ts";

test("Amazon's own hosts are addressed by region, which a redirect corrects", async () => {
  const asked = [];
  const fetch = async (url, { headers }) => {
    asked.push([url, /\d{8}\/([\w-]+)\/s3/.exec(headers.authorization)[1]]);
    return url.includes("eu-west-2")
      ? new Response("<Code>AccessDenied</Code> SECRET", { status: 403 })
      : new Response("", { status: 301, headers: { "x-amz-bucket-region": "eu-west-2" } });
  };
  const s3 = { region: "us-east-1", accessKeyId: "id", secretAccessKey: "SECRET", sessionToken: "SECRET" };
  const error = await zarr.open("s3://bucket/a+b.zarr", { fetch, s3 }).catch((each) => each);
  expect(error.message).toBe(
    "Cannot read s3://bucket/a+b.zarr/zarr.json: the server answered 403 (AccessDenied). Check the keys and their rights.",
  );
  expect(asked.slice(0, 2)).toEqual(
    ["us-east-1", "eu-west-2"].map((region) => [
      `https://bucket.s3.${region}.amazonaws.com/a%2Bb.zarr/zarr.json`,
      region,
    ]),
  );
});

describe.skipIf(!hasS3)("SeaweedFS", () => {
  let [server, s3] = [];
  beforeAll(async () => {
    server = await startS3();
    s3 = {
      endpoint: server.endpoint,
      accessKeyId: server.accessKeyId,
      secretAccessKey: server.secretAccessKey,
    };
  }, 120_000);
  afterAll(() => server?.stop());

  test("arrays are written, read by ranges, appended to and replaced", async () => {
    const location = "s3://private/runs/a b&ü+.zarr/t";
    const array = await zarr.save(location, counting([6, 50]), { chunks: [1, 50], shards: [4, 50], s3 });
    await Promise.all([0, 1, 2].map((row) => array.write(-row, { at: [row, 0] })));
    await array.append(counting([50]));
    expect([...(await (await zarr.open(location, { s3 })).read("1:, 0")).data]).toEqual([
      -1, -2, 151, 201, 251, 1,
    ]);
    await expect(zarr.create(location, { shape: [1], s3 })).rejects.toThrow("exists already");
    const fresh = await zarr.create(location, {
      shape: [6, 50],
      chunks: [1, 50],
      shards: [4, 50],
      overwrite: true,
      s3,
    });
    expect([...(await fresh.read("::5, 1")).data]).toEqual([0, 0]);
    expect(await (await zarr.openGroup("s3://private/runs/a b&ü+.zarr", { s3 })).list()).toEqual([
      { path: "t", kind: "array" },
    ]);
  });

  test("listings are paged", async () => {
    await zarr.save("s3://private/many.zarr", counting([1003]), {
      chunks: [1],
      codec: "none",
      format: 2,
      s3,
    });
    let pages = 0;
    const counted = (url, init) => {
      pages += Number(url.includes("continuation-token"));
      return fetch(url, init);
    };
    const fresh = await zarr.create("s3://private/many.zarr", {
      shape: [1003],
      chunks: [1],
      codec: "none",
      format: 2,
      overwrite: true,
      s3,
      fetch: counted,
    });
    expect(pages).toBeGreaterThan(0);
    expect([...(await fresh.read("[0, 998, 999, 1002]")).data]).toEqual([0, 0, 0, 0]);
  });

  test("anonymous reading works where it is allowed, and refusals are errors", async () => {
    await zarr.save("s3://public/a.zarr", [1, 2], { s3 });
    const anonymous = { s3: { ...s3, anonymous: true } };
    const array = await zarr.open("s3://public/a.zarr", anonymous);
    expect([...(await array.read()).data]).toEqual([1, 2]);
    await expect(array.write(3)).rejects.toThrow(/403.*anonymous/);
    const wrong = await zarr
      .open("s3://private/a.zarr", { s3: { ...s3, secretAccessKey: "WRONG" } })
      .catch((error) => error);
    expect(wrong.message).toMatch(/403 \(SignatureDoesNotMatch\)/);
    expect(wrong.message).not.toMatch(/WRONG|testkey/);
    await expect(zarr.open("s3://absent/a.zarr", { s3 })).rejects.toThrow("NoSuchBucket");
  });

  test("commands use the AWS variables", () => {
    const run = (...args) =>
      JSON.parse(runNode(["dist/cli/main.js", ...args, "--json"], { env: server.env }).stdout);
    run("slice", "samples/precipitation.npy", "-o", "s3://private/rain.zarr");
    const [remote, local] = ["s3://private/rain.zarr", "samples/precipitation.npy"].map(
      (source) => run("info", source).arrays[0],
    );
    expect([remote.shape, remote.sum]).toEqual([local.shape, local.sum]);
  });

  test.skipIf(!hasRealStores)("real stores give their listed values", async () => {
    for (const [key, bytes] of realFiles()) await server.put(`private/real${key}`, bytes);
    await expectRealStoresAt("s3://private/real", { s3 });
  });
});
