// Loaded before a command, it prints the process's peak resident bytes as the last line of stderr.
import { existsSync, readFileSync } from "node:fs";

process.on("exit", () => {
  // On Linux, maxRSS starts from the parent's.
  const own =
    existsSync("/proc/self/status") && /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
  console.error(1024 * (own ? Number(own[1]) : process.resourceUsage().maxRSS));
});
