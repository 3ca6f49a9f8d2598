// The entry point of every worker thread.
import { serve } from "./threads/serve.ts";

serve({ wasm: () => import("./devices/wasm/runner.ts") });
