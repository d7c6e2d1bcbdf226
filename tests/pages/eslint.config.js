// Run from the top of the project.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["traces/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      // Users' names must stay text.
      "no-restricted-properties": ["error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "writeln"].map((property) => ({ property }))],
      // page.cpp links the modules, and knows only these forms.
      "no-restricted-syntax": ["error", "ImportDefaultSpecifier", "ImportNamespaceSpecifier", "ExportDefaultDeclaration",
        "ExportAllDeclaration", "ExportSpecifier", "ExportNamedDeclaration > FunctionDeclaration[async=true]"],
    },
  },
  { files: ["tests/pages/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
