import { createRequire } from "node:module";

// The linters are installed with the Node.js client.
const require = createRequire(new URL("../../node/", import.meta.url));
const js = require("@eslint/js");
const ts = require("typescript-eslint");

export default ts.config({
  files: ["**/*.js", "**/*.ts"],
  extends: [js.configs.recommended, ts.configs.recommended],
  languageOptions: { parserOptions: { project: true } },
  rules: {
    "no-undef": "off", // tsc knows the browser's globals, and checks this
    "@typescript-eslint/no-floating-promises": "error",
    "@typescript-eslint/await-thenable": "error",
    eqeqeq: "error",
  },
});
