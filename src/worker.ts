// The entry point of every worker thread. Its imports are static, since by default Vite 7 cannot split a worker's code.
import * as wasm from "./engine/devices/wasm/runner.ts";
import { serve } from "./engine/threads/serve.ts";

serve({ wasm: async () => wasm });
