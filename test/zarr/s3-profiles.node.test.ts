// AWS's own package finds the keys, in scratch files and on loopback. The instance metadata service is switched off.
import { writeFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { S3Store } from "../../dist/io/stores/s3.js";
import { scratchFolder } from "../support/processes.ts";
import { s3Error } from "../support/s3-mock.ts";
import { serve } from "./helpers.ts";

let folder = "";
const keysNamed = (id) => `aws_access_key_id = ${id}\naws_secret_access_key = secret\n`;
const configure = (text) => writeFileSync(`${folder}/config`, text);

beforeEach(() => {
  folder = scratchFolder();
  for (const name of Object.keys(process.env)) if (/^AWS_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  vi.stubEnv("AWS_CONFIG_FILE", `${folder}/config`);
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", `${folder}/credentials`);
});
afterEach(() => vi.unstubAllEnvs());

/** Who signs a request, for which region, and where it goes. */
async function signer(s3 = {}, answer = () => undefined) {
  let seen = {};
  const fetch = async (url, { headers }) => {
    const [, id, region] = /Credential=(\w+)\/\d+\/([\w-]+)/.exec(headers.authorization) ?? [];
    seen = { id, region, origin: new URL(url).origin };
    return answer(id) || new Response("");
  };
  await new S3Store("bucket", "", { s3, fetch }).get("a");
  return seen;
}

test("a profile gives keys, a region and an endpoint, and only when it is named", async () => {
  configure(
    `[default]\n${keysNamed("usual")}[profile lab]\nregion = eu-north-1\nendpoint_url = http://127.0.0.1:1\n${keysNamed("lab")}`,
  );
  expect((await signer()).id).toBeUndefined();
  expect((await signer({ roles: true })).id).toBe("usual");
  vi.stubEnv("AWS_PROFILE", "lab");
  expect(await signer()).toEqual({ id: "lab", region: "eu-north-1", origin: "http://127.0.0.1:1" });
  expect((await signer({ region: "us-west-1" })).region).toBe("us-west-1");
  expect((await signer({ anonymous: true })).id).toBeUndefined();
  expect((await signer({ profile: "default" })).id).toBe("usual");
  vi.stubEnv("AWS_ACCESS_KEY_ID", "variable");
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", "secret");
  expect((await signer()).id).toBe("variable");
});

test("a container's role is asked for only on request, and renewed when it expires", async () => {
  const { url, requests } = await serve(new Map(), (_, response) => {
    const Expiration = new Date(Date.now() + (requests.length === 1 ? 1000 : 3_600_000)).toISOString();
    const keys = {
      AccessKeyId: `role${requests.length}`,
      SecretAccessKey: "secret",
      Token: "token",
      Expiration,
    };
    return response.end(JSON.stringify(keys));
  });
  vi.stubEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url);
  expect((await signer()).id).toBeUndefined();
  await expect(signer({ profile: "mistyped" })).rejects.toThrow('no profile "mistyped"');
  expect(requests).toHaveLength(0);
  expect((await signer({ roles: true })).id).toBe("role1");
  await vi.waitFor(async () => expect((await signer({ roles: true })).id).toBe("role2"), { timeout: 20_000 });
  expect(requests).toHaveLength(2);
});

test("keys that the server calls expired are read again", async () => {
  configure(`[profile lab]\n${keysNamed("old")}`);
  const answer = (id) => {
    configure(`[profile lab]\n${keysNamed("fresh")}`);
    return id === "old" && s3Error(400, "ExpiredToken");
  };
  expect((await signer({ profile: "lab" }, answer)).id).toBe("fresh");
});

test("a program that fails to give keys is not quoted", async () => {
  configure("[profile lab]\ncredential_process = echo SECRET >&2 && false\n");
  const error = await signer({ profile: "lab" }).catch((each) => each);
  expect(error.message).toContain('Found no keys for the AWS profile "lab"');
  expect(`${error.stack} ${error.cause}`).not.toContain("SECRET");
});
