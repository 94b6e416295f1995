// The entry point. Every other module only defines things, and is set going from here.

import { signIn } from "./shared/api.js";
import { complain } from "./shared/notices.js";
import { startRouting } from "./shared/route.js";
import { poll, takeStatus } from "./shared/status.js";
import { watch } from "./shared/store.js";
import { mountFrame } from "./shell/frame.js";

// The first screen waits for its own page only. The others follow, ready for an outage.
const LATER_MILLISECONDS = 1000;
const PAGES = {
  explore: () => import("./pages/explore.js"),
  photos: () => import("./pages/photos.js"),
  compare: () => import("./pages/compare.js"),
  duplicates: () => import("./pages/duplicates.js"),
  learn: () => import("./pages/learn.js"),
  library: () => import("./pages/library.js"),
};

const token = startRouting();
mountFrame();
const hasStatus = new Promise((resolve) =>
  watch(
    ({ status }) => [!status],
    ({ status }) => status && resolve(),
  ),
);
if (token) signIn(token).then(takeStatus, poll);
else poll();

const mounted = new Set();
async function mountOnce(load) {
  if (mounted.has(load)) return;
  mounted.add(load);
  const [module] = await Promise.all([load(), hasStatus]);
  module.mount();
}

watch(
  ({ page }) => [page],
  ({ page }) => mountOnce(PAGES[page]).catch(complain),
);
await mountOnce(() => import("./shell/tools.js"));
setTimeout(() => Object.values(PAGES).forEach(mountOnce), LATER_MILLISECONDS);
