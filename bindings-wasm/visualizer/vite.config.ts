import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

const built = (path: string) => fileURLToPath(new URL(`../../target/visualizer/${path}`, import.meta.url));

export default defineConfig({
  base: "./",
  resolve: { alias: { "#wasm": built("wasm") } },
  build: {
    outDir: built("site"),
    emptyOutDir: true,
    target: "es2023",
    modulePreload: false,
    license: { fileName: "licenses.md" },
  },
  preview: { host: "127.0.0.1" },
});
