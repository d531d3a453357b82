import js from "@eslint/js";
import globals from "globals";

const STATIC = "realtime_spd/apps/console/static";

// The files from before ESLint was set up. Every other one is checked, so add nothing here.
const OLDER = [
  "examples/node/subscriber.mjs",
  `${STATIC}/sdk/{codes,flashes,flicker,frames,realtime-spd,safety,screen,selector,stimulus}.js`,
  `${STATIC}/ui/{activity,grid,head,link,meaning,scores,traces,view}.js`,
  `${STATIC}/pages/operator/{controls,learning,main,summary}.js`,
  `${STATIC}/pages/participant/{game,imagery,main,scenes,speller,targets}.js`,
  `${STATIC}/pages/{sandbox,start}/main.js`,
  `${STATIC}/pages/talk/{alarm,keyboard,main}.js`,
];

export default [
  { ignores: [...OLDER, "**/.*/", "build/", "dist/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: [`${STATIC}/**`], languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
