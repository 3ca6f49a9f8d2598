import { execSync } from "node:child_process";

/** In a process of its own, since Vitest sets NODE_ENV. */
export function setup() {
  execSync("npx vite build playground --logLevel error", { env: { ...process.env, NODE_ENV: "production" } });
}
