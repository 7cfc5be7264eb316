// The module behind `raft-roster/inspect`, ready to call.

import { load } from "../native.js";
import init, { vet } from "../wasm/inspect.js";

export * from "../wasm/inspect.js";

export const { call, read } = await load(init, new URL("../wasm/inspect_bg.wasm", import.meta.url), vet);
