// The module behind `raft-roster/inspect`, ready to call.

import { load } from "../native.js";
import init from "../wasm/inspect.js";

await load(init, new URL("../wasm/inspect_bg.wasm", import.meta.url));

export * from "../wasm/inspect.js";
