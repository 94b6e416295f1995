// The entry point. Every other module only defines things, and is set going from here.

import { signIn } from "./shared/api.js";
import { complain } from "./shared/notices.js";
import { startRouting } from "./shared/route.js";
import { poll, takeStatus } from "./shared/status.js";
import { state, when } from "./shared/store.js";
import { mountFrame } from "./shell/frame.js";

const PAGES = {
  explore: () => import("./pages/explore.js"),
  photos: () => import("./pages/photos.js"),
  compare: () => import("./pages/compare.js"),
  duplicates: () => import("./pages/duplicates.js"),
  learn: () => import("./pages/learn.js"),
  library: () => import("./pages/library.js"),
};
const PARTS = [() => import("./panel/panel.js"), () => import("./shell/tools.js")];

async function mount(load) {
  const [module] = await Promise.all([load(), when(({ status }) => status)]);
  return module.mount();
}

const token = startRouting();
mountFrame();
if (token) signIn(token).then(takeStatus, poll);
else poll();

// The first screen does not wait for the rest, which catches up with the store when it comes.
const first = PAGES[state.page];
await mount(first).catch(complain);
for (const load of [...PARTS, ...Object.values(PAGES)])
  if (load !== first) mount(load).catch(complain);
