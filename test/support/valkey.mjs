// A Valkey server on a loopback port of its own, for tests and benchmarks.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A port that was open a moment ago, and so is nobody else's. */
export async function closedPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `settings` gives the server's flags for a port. It keeps nothing on disk unless they say so. */
export async function startValkey(program, settings = (port) => ["--port", port]) {
  const [port, folder] = [await closedPort(), mkdtempSync(join(tmpdir(), "nearfield-valkey-"))];
  let server;
  const start = async () => {
    const flags = [
      "--bind",
      "127.0.0.1",
      "--save",
      "",
      "--rdbcompression",
      "no",
      "--repl-diskless-sync-delay",
      0,
      "--dir",
      folder,
      ...settings(port),
    ];
    server = spawn(program, flags.map(String), { stdio: ["ignore", "pipe", "inherit"] });
    let log = "";
    await new Promise((resolve, reject) => {
      server.stdout.on("data", (text) => {
        log += text;
        if (log.includes("Ready to accept")) resolve();
      });
      server.on("error", reject).on("exit", () => reject(new Error(`Valkey did not start: ${log}`)));
    });
  };
  const kill = async () => {
    if (server.kill("SIGKILL")) await once(server, "exit");
  };
  await start();
  const stop = () => kill().then(() => rmSync(folder, { recursive: true, force: true }));
  return { port, url: `redis://127.0.0.1:${port}`, start, kill, stop };
}
