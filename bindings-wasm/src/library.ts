// The module behind the main entry point, ready to call.

import { caller, load } from "./native.js";
import init, { vet } from "./wasm/library.js";

await load(init, new URL("./wasm/library_bg.wasm", import.meta.url));

export * from "./wasm/library.js";
export const call = caller(vet);
