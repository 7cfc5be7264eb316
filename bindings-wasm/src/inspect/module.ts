// The module behind `raft-roster/inspect`, ready to call.

import { caller, load } from "../native.js";
import init, { vet } from "../wasm/inspect.js";

await load(init, new URL("../wasm/inspect_bg.wasm", import.meta.url));

export * from "../wasm/inspect.js";
export const call = caller(vet);
