// The module behind the main entry point, ready to call.

import { load } from "./native.js";
import init, { vet } from "./wasm/library.js";

export * from "./wasm/library.js";

export const { call, read } = await load(init, new URL("./wasm/library_bg.wasm", import.meta.url), vet);
