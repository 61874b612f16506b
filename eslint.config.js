import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const pages = ["playground/{page,renderer}/**", "examples/*/src/**", "tests/a2ui/page.mjs"];

export default defineConfig(
  globalIgnores(["**/target/", "**/dist/", "**/.venv/"]),
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: pages, languageOptions: { globals: globals.node } },
  { files: pages, languageOptions: { globals: globals.browser } },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.strict] },
);
