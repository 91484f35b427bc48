import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  clearScreen: false,
  server: { host: "localhost", port: 1420, strictPort: true },
  build: {
    target: "safari16",
    // The window's content policy takes fonts from files only.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // Chunks come from the binary, not over a network.
    chunkSizeWarningLimit: 700,
  },
  test: { env: { TZ: "Europe/Berlin" } },
});
