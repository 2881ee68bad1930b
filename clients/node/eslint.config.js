import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import js from "@eslint/js";
import ts from "typescript-eslint";

const plain = { files: ["**/*.mjs"], extends: [js.configs.recommended] };

export default ts.config(plain, {
  files: ["**/*.ts", "**/*.mts"],
  extends: [js.configs.recommended, ts.configs.strictTypeChecked],
  languageOptions: {
    parserOptions: {
      tsconfigRootDir: dirname(fileURLToPath(import.meta.url)),
      project: [
        "tsconfig.json",
        "tsconfig.uses.json",
        "../wasm/tsconfig.json",
        "../examples/arena/tsconfig.json",
      ],
    },
  },
  rules: {
    "@typescript-eslint/explicit-module-boundary-types": "error",
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
  },
});
