// The picture that is being searched with: large, with its facts, and a region to drag on it.

import { get, latest, send, url } from "./api.js";
import { dragBox, placeBox } from "./box.js";
import { ARROWS, byId, clamp, debounced, say } from "./dom.js";
import { bytes, fileName, moment, plain } from "./format.js";
import { locate, setMarks } from "./marks.js";
import { complain, confirm, toast } from "./notices.js";
import { pick } from "./picked.js";
import { preview } from "./pictures.js";
import { go, onRoute, opening, state } from "./route.js";
import { poll } from "./status.js";

const KEY_STEP = 0.05;
const image = byId("picture-image");
const regionBox = byId("region-box");
let photo = null;
let region = null;

export const showSubject = latest(
  async (signal, { photo: id, picture, extractor }) => {
    photo = id ? await get(`/api/images/${Number(id)}`, { extractor }, signal) : null;
    setMarks("query", photo ? [photo] : []);
    if (!photo) return showOutside(await preview(picture, signal));
    const { path, width, height, size, format, taken, modified } = photo;
    const date = taken ? `taken ${moment(taken)}` : `modified ${moment(modified * 1000)}`;
    describe(fileName(path), `${width} × ${height} · ${format} · ${bytes(size)} · ${date}`);
    byId("picture").style.setProperty("--aspect", clamp(width / height, 0.05, 20));
    if (image.getAttribute("src") !== photo.large) await showSharpening(photo, signal);
  },
  () => {
    // The search fails for the same cause, and says so.
    byId("subject").hidden = true;
    byId("panel-title").textContent = "Nothing to show";
  },
);

function describe(name, facts) {
  byId("subject").hidden = false;
  byId("panel-title").textContent = image.alt = name;
  byId("facts").textContent = facts;
  say(byId("path"), photo && plain(photo.path));
  byId("offline").hidden = !photo?.offline;
  byId("locate").hidden = !photo;
  byId("delete").hidden = !photo?.uploaded;
}

/** The small stored picture at once, and the large one when the original has been read. */
async function showSharpening({ thumbnail, large: address }, signal) {
  image.src = thumbnail;
  const sharp = Object.assign(new Image(), { fetchPriority: "low", src: address });
  const isLoaded = await sharp.decode().then(
    () => true,
    () => false,
  );
  if (isLoaded && !signal.aborted) image.src = address;
}

async function showOutside({ name, url: address }) {
  describe(plain(name), "An outside picture. It is not added to the library.");
  image.src = address;
  await image.decode();
  const aspect = clamp(image.naturalWidth / image.naturalHeight, 0.05, 20);
  byId("picture").style.setProperty("--aspect", aspect);
}

function searchRegion(box, options) {
  go({ region: box?.map((share) => +share.toFixed(3)).join(","), k: null }, options);
}

onRoute((now) => {
  region = now.region?.split(",").map(Number);
  placeBox(regionBox, region);
  byId("region").setAttribute("aria-pressed", Boolean(region));
  byId("compare").href = url("/compare", { photo: now.photo, picture: now.picture });
});

dragBox(byId("picture"), regionBox, (box) => searchRegion(box));

byId("region").addEventListener("click", () => {
  searchRegion(state().region ? null : [0.25, 0.25, 0.75, 0.75]);
  regionBox.focus();
  if (region) toast("Drag on the picture to choose the region, or use the arrow keys.");
});

const searchSoon = debounced(() => searchRegion(region, { replace: true }), 250);
regionBox.addEventListener("keydown", (event) => {
  if (!ARROWS[event.key] || event.altKey) return;
  event.preventDefault();
  for (const [axis, direction] of ARROWS[event.key].entries()) {
    const [from, to, step] = [region[axis], region[axis + 2], direction * KEY_STEP];
    const shift = event.shiftKey ? 0 : clamp(step, -from, 1 - to);
    region[axis] = from + shift;
    region[axis + 2] = event.shiftKey ? clamp(to + step, from + KEY_STEP, 1) : to + shift;
  }
  placeBox(regionBox, region);
  searchSoon();
});

const lightbox = byId("lightbox");
byId("enlarge").addEventListener("click", () => {
  Object.assign(lightbox.querySelector("img"), { src: photo?.large ?? image.src, alt: image.alt });
  lightbox.showModal();
});
lightbox.addEventListener("click", () => lightbox.close());
byId("locate").addEventListener("click", () => locate(photo.id));

byId("delete").addEventListener("click", async () => {
  const { id, path } = photo;
  const text = `${fileName(path)} is removed from the library for good. The file that you uploaded it from is not touched.`;
  if (!(await confirm("Delete this upload?", text, "Delete", { danger: true }))) return;
  try {
    await send("DELETE", `/api/images/${id}`);
  } catch (error) {
    return complain(error);
  }
  pick([id], false);
  toast(`Deleted ${fileName(path)}.`);
  if (Number(state().photo) === id) go(opening({}), { replace: true });
  poll();
});
