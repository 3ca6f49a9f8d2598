// A real S3 server on loopback. NEARFIELD_TEST_WEED names SeaweedFS's `weed` program.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { AwsClient } from "aws4fetch";

const weed = process.env.NEARFIELD_TEST_WEED;
export const hasS3 = Boolean(weed);

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Anybody may read the bucket "public". Only the keys may touch `bucket`. */
export async function startS3() {
  const folder = mkdtempSync(`${tmpdir()}/nearfield-s3-`);
  const keys = { accessKeyId: "testkey", secretAccessKey: "test-secret" };
  const identities = [
    {
      name: "tester",
      credentials: [{ accessKey: keys.accessKeyId, secretKey: keys.secretAccessKey }],
      actions: ["Admin", "Read", "Write", "List"],
    },
    { name: "anonymous", actions: ["Read:public", "List:public"] },
  ];
  writeFileSync(`${folder}/keys.json`, JSON.stringify({ identities }));
  const ports = await freePorts(8);
  const flags = [
    ...["s3", "master", "volume", "filer"].flatMap((part, n) => [
      `-${part}.port=${ports[2 * n]}`,
      `-${part}.port.grpc=${ports[2 * n + 1]}`,
    ]),
    ...[
      "-ip=127.0.0.1",
      "-ip.bind=127.0.0.1",
      "-master.telemetry=false",
      "-master.volumeSizeLimitMB=64",
      "-volume.max=100",
    ],
    ...[`-dir=${folder}`, "-s3", "-s3.port.iceberg=0", `-s3.config=${folder}/keys.json`],
  ];
  const server = spawn(weed, ["server", ...flags], { cwd: folder, stdio: "ignore" });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const client = new AwsClient({ ...keys, service: "s3", region: "us-east-1", retries: 0 });
  const put = (path, body) => client.fetch(`${endpoint}/${path}`, { method: "PUT", body });
  const deadline = Date.now() + 90_000;
  for (const path of ["private", "public", "private/ready"]) {
    while (
      ![200, 409].includes((await put(path, path.includes("/") ? "yes" : undefined).catch(() => ({}))).status)
    ) {
      if (server.exitCode !== null || Date.now() > deadline)
        await stop().then(() => Promise.reject(new Error("SeaweedFS did not start.")));
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  }
  const env = {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: keys.accessKeyId,
    AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
    AWS_SESSION_TOKEN: "",
  };
  return { endpoint, ...keys, bucket: "private", env, put, stop };
}
