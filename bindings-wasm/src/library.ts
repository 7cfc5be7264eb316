// The module behind the main entry point, ready to call.

import { load } from "./native.js";
import init from "./wasm/library.js";

await load(init, new URL("./wasm/library_bg.wasm", import.meta.url));

export * from "./wasm/library.js";
