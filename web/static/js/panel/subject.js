// The picture that is being searched with: its facts, and a region to drag on it.

import { get } from "../shared/api.js";
import { dragBox, placeBox } from "../shared/box.js";
import { locating } from "../shared/card.js";
import { ARROWS, byId, clamp, debounced, onClick, say } from "../shared/dom.js";
import { isMapOpen } from "../shared/extractors.js";
import { dateOf, fileName, plain, sizeOf } from "../shared/format.js";
import { toast } from "../shared/notices.js";
import { preview, sharpen } from "../shared/pictures.js";
import { go, only, opening, routed } from "../shared/route.js";
import { select } from "../shared/selection.js";
import { live, state, watch } from "../shared/store.js";

const KEY_STEP = 0.05;

export function mountSubject() {
  const asked = () => only(state.address, ["photo", "picture"]);
  const id = () => Number(state.address.photo);
  live(
    (now) => isMapOpen(now) && (now.address.photo || now.address.picture) && Object.values(asked()),
    load,
    () => {
      // The search fails for the same cause, and says so.
      byId("subject").hidden = true;
      byId("panel-title").textContent = "Nothing to show";
    },
  );
  watch(
    ({ selection }) => [id(), selection],
    ({ selection }) =>
      Object.assign(byId("subject-select"), { hidden: !id(), checked: selection.has(id()) }),
  );
  onClick("subject-select", ({ target }) => select([id()], target.checked));
  onClick("enlarge", enlarge);
  onClick("locate", () => go(locating(id())));
  routed(byId("compare"), () => opening(asked()), { page: "compare" });
  mountRegion();
  mountSteering();
}

/** "This, but at night". */
function mountSteering() {
  const field = byId("steering");
  watch(
    ({ address, words }) => [address.words, address.photo, address.picture, words?.is_on],
    ({ address: { words = "" } }) => {
      field.hidden = !state.words?.is_on;
      if (field.value.trim() !== words) field.value = words;
    },
  );
  field.addEventListener("change", () => go({ words: field.value.trim(), region: null, k: null }));
}

const enlarge = () => go({ show: state.address.photo ?? "picture" });

async function load(signal) {
  const { photo: id, picture } = state.address;
  const photo = await (id
    ? get(`/api/images/${Number(id)}`, {}, signal)
    : preview(picture, signal));
  const image = byId("picture-image");
  byId("subject").hidden = false;
  byId("panel-title").textContent = image.alt = fileName(photo.path);
  byId("facts").textContent = id
    ? `${sizeOf(photo)}\n${dateOf(photo)}`
    : "An outside picture. It is not added to the library.";
  say(byId("path"), id && plain(photo.path));
  byId("path").title = byId("path").textContent;
  byId("offline").hidden = !photo.offline;
  byId("locate").hidden = !id;
  byId("picture").style.setProperty("--aspect", clamp(photo.width / photo.height, 0.05, 20));
  await sharpen(image, [photo.thumbnail, photo.large], signal);
}

function mountRegion() {
  const box = byId("region-box");
  let region = null;
  const search = (corners, options) =>
    go({ region: corners?.map((share) => +share.toFixed(3)).join(","), words: null, k: null }, options);

  watch(
    ({ address }) => [address.region],
    ({ address }) => {
      region = address.region?.split(",").map(Number);
      placeBox(box, region);
      byId("region").setAttribute("aria-pressed", Boolean(region));
    },
  );
  // A mere click takes the region away, or else shows the picture large.
  dragBox(byId("picture"), box, (dragged) => (dragged || region ? search(dragged) : enlarge()));
  onClick("region", () => {
    search(region ? null : [0.25, 0.25, 0.75, 0.75]);
    box.focus();
    if (region) toast("Drag on the picture to choose the region, or use the arrow keys.");
  });

  const searchSoon = debounced(() => region && search(region, { replace: true }), 250);
  box.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    for (const [axis, direction] of ARROWS[event.key].entries()) {
      const [from, to, step] = [region[axis], region[axis + 2], direction * KEY_STEP];
      const shift = event.shiftKey ? 0 : clamp(step, -from, 1 - to);
      region[axis] = from + shift;
      region[axis + 2] = event.shiftKey ? clamp(to + step, from + KEY_STEP, 1) : to + shift;
    }
    placeBox(box, region);
    searchSoon();
  });
}
