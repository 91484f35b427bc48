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
    // One style sheet, so that no rule depends on which screens were opened, or in which order.
    cssCodeSplit: false,
    // One character beyond Latin-1 doubles the memory that a script's text takes.
    rolldownOptions: { output: { charset: "ascii" } },
    reportCompressedSize: false,
    // Chunks come from the binary, not over a network.
    chunkSizeWarningLimit: 700,
  },
  test: {
    env: { TZ: "Europe/Berlin" },
    testTimeout: 30_000,
    projects: [
      { extends: true, test: { name: "logic", include: ["src/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "components",
          include: ["src/**/*.test.tsx"],
          environment: "happy-dom",
          setupFiles: "src/testing/setup.ts",
        },
      },
    ],
  },
});
