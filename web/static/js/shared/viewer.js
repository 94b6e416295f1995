// The one viewer. `show` in the address names its photo, so Back closes it.

import { get } from "./api.js";
import { locating } from "./card.js";
import {
  ARROWS,
  button,
  byId,
  element,
  fill,
  icon,
  iconButton,
  isField,
  onClick,
  say,
} from "./dom.js";
import { dateOf, exposureOf, fileName, folderOf, number, plain, sizeOf } from "./format.js";
import { copyPaths } from "./hand_over.js";
import { askForLabel, relabel } from "./labels.js";
import { complain, complainOnce, trying } from "./notices.js";
import { addressesFor, preview, sharpen } from "./pictures.js";
import { deleteUploads } from "./removal.js";
import { FILTERS, cameFrom, go, opening, routed, without } from "./route.js";
import { select } from "./selection.js";
import { latest, live, state, watch } from "./store.js";
import { askForTag, retag } from "./tags.js";
import { createZoom } from "./zoom.js";

const PAN_PIXELS = 120;

export function mountViewer() {
  const [viewer, image] = [byId("viewer"), byId("viewer-image")];
  let photo = null;
  let index = null; // in the list; halfway between two for a photo that is not in it
  let wanted = null;
  let opener = null;
  let isClosing = false;

  const zoom = createZoom(byId("viewer-frame"), image, { changed: showSize, swiped: step });

  const showPictures = latest(async (signal, addresses) => {
    viewer.setAttribute("aria-busy", "true");
    const isSharp = await sharpen(image, addresses, signal);
    viewer.setAttribute("aria-busy", "false");
    const why = "The original is out of reach, so this is a smaller picture.";
    say(byId("viewer-warning"), (photo.offline || !isSharp) && why);
    const next = neighbour(1) !== null && state.list.at(neighbour(1));
    if (next) Object.assign(new Image(), { fetchPriority: "low", src: next.large });
  }, complain);

  const showFindings = latest(async (signal, shown) => {
    const found = shown.flags?.length ? await get(`/api/images/${shown.id}/findings`, {}, signal) : [];
    fill(
      byId("viewer-findings"),
      found.map((one) => findingOf(one, shown)),
    );
  }, complainOnce);

  function showSize(share, isZoomed) {
    if (!photo) return;
    byId("viewer-zoom").textContent = isZoomed ? "Fit" : "100%";
    byId("viewer-scale").textContent = `${Math.round(100 * share)}%`;
    const addresses = addressesFor(photo, share, isZoomed);
    if (wanted?.startsWith(addresses.join())) return;
    wanted = addresses.join();
    showPictures(addresses);
  }

  function show(found) {
    // Or the last photo's picture would be stretched to this one's shape until that arrives.
    if (found.large !== photo?.large) image.removeAttribute("src");
    if (found.id !== photo?.id) fill(byId("viewer-findings")); // their buttons are for one photo
    photo = found;
    showFindings(photo);
    wanted = null;
    image.alt = byId("viewer-title").textContent = fileName(photo.path);
    byId("viewer-actions").hidden = !photo.id;
    byId("viewer-delete").hidden = !photo.uploaded;
    fill(
      byId("viewer-facts"),
      photo.id ? factsOf(photo) : fact("", "An outside picture. It is not added."),
    );
    zoom.setSize(photo.width, photo.height);
  }

  async function load(signal) {
    const { list, address } = state;
    if (address.show === "picture") return show(await preview(address.picture, signal));
    const id = Number(address.show);
    const wasShown = photo?.id === id;
    const listed = list?.indexOf(id) ?? -1;
    if (listed >= 0) index = listed;
    else if (wasShown && index !== null) index = Math.ceil(index) - 0.5;
    else index = address.show === address.photo ? -0.5 : null; // a query comes before its matches
    showPosition();
    if (listed >= 0) {
      show(list.at(listed));
      return list.load(listed - 1, listed + 2, signal);
    }
    try {
      show(await get(`/api/images/${id}`, {}, signal));
    } catch (error) {
      if (error.status !== 404 || !wasShown) throw error;
      // It has left the library, and hands its place on.
      const direction = [1, -1].find((way) => neighbour(way) !== null);
      if (direction) step(direction);
      else close();
    }
  }

  function failed(error) {
    if (error.isOutage) return;
    complain(error);
    close();
  }

  /** The index of the next photo in that direction, or null. */
  function neighbour(direction) {
    const at = direction > 0 ? Math.floor(index) + 1 : Math.ceil(index) - 1;
    return index !== null && at >= 0 && at < state.list?.total ? at : null;
  }

  function showPosition() {
    const position =
      Number.isInteger(index) && `${number(index + 1)} of ${number(state.list.total)}`;
    byId("viewer-position").textContent = position || "";
    byId("viewer-previous").hidden = neighbour(-1) === null;
    byId("viewer-next").hidden = neighbour(1) === null;
    if (document.activeElement.hidden) viewer.focus();
  }

  async function step(direction) {
    const [{ list }, at] = [state, neighbour(direction)];
    if (at === null) return;
    if (!list.at(at)) await list.load(at, at + 1).catch(complain);
    if (list.at(at) && state.address.show) go({ show: list.at(at).id }, { replace: true });
  }

  function close() {
    if (isClosing) return; // going back takes a moment, and twice would leave the page
    isClosing = true;
    if (cameFrom() && !cameFrom().show) history.back();
    else go({ show: null }, { replace: true });
  }

  function setOpen({ address }) {
    const isOpen = Boolean(address.show);
    isClosing = false;
    if (isOpen === viewer.open) return;
    if (isOpen) opener = document.activeElement;
    // Not a modal dialog, which would cover the notices and silence them.
    for (const part of document.querySelectorAll("body > :is(header, main, footer)"))
      part.inert = isOpen;
    viewer.open = isOpen;
    if (isOpen) return viewer.focus();
    showPictures.cancel();
    image.removeAttribute("src");
    photo = index = null;
    zoom.fit();
    opener?.focus({ preventScroll: true });
  }

  const toggleSelected = () => photo?.id && select([photo.id], !state.selection.has(photo.id));
  const KEYS = {
    Escape: close,
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    z: () => zoom.toggle(),
    "+": () => zoom.zoomBy(1.5),
    "=": () => zoom.zoomBy(1.5),
    "-": () => zoom.zoomBy(1 / 1.5),
    " ": toggleSelected,
  };

  addEventListener(
    "keydown",
    (event) => {
      const { key, target } = event;
      if (!viewer.open || document.querySelector(":modal") || isField(target)) return;
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (key === " " && target.matches("button, input")) return;
      if (ARROWS[key] && (event.shiftKey || !KEYS[key]))
        zoom.pan(ARROWS[key].map((way) => -way * PAN_PIXELS));
      else if (Object.hasOwn(KEYS, key)) KEYS[key]();
      else return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  onClick("viewer-close", close);
  onClick("viewer-previous", () => step(-1));
  onClick("viewer-next", () => step(1));
  onClick("viewer-zoom", () => zoom.toggle());
  onClick("viewer-select", toggleSelected);
  onClick("viewer-similar", () => go(opening({ photo: photo.id }), { page: "explore" }));
  onClick("viewer-locate", () => go(locating(photo.id), { page: "explore" }));
  onClick("viewer-copy", () => copyPaths([photo.id]));
  onClick(
    "viewer-tag",
    trying(() => askForTag([photo.id])),
  );
  onClick(
    "viewer-label",
    trying(() => askForLabel([photo.id])),
  );
  onClick(
    "viewer-delete",
    trying(() => deleteUploads([photo.id])),
  );

  watch(({ address }) => [address.show], setOpen);
  watch(
    ({ address, selection }) => [address.show, selection],
    ({ address, selection }) =>
      (byId("viewer-select").checked = selection.has(Number(address.show))),
  );
  live(({ address, list }) => address.show && [address.show, list], load, failed);
}

const fact = (label, ...values) =>
  element("div", {}, element("dt", {}, label), element("dd", {}, ...values));

function findingOf({ kind, detail, suggestion }, { id, label }) {
  const choice = (verb, name) =>
    button(
      `${verb} ${plain(name)}`,
      trying(() => relabel(name, [id])),
      { "data-id": id },
    );
  return element(
    "li",
    {},
    element("strong", {}, kind),
    `: ${plain(detail)}`,
    suggestion &&
      element("div", { class: "row" }, choice("Make it", suggestion), choice("Keep", label)),
  );
}

/** A label, a year, a folder or a tag leads to all the photos that share it. */
function factsOf(photo) {
  const { id, path, camera, taken, label, split, tags = [] } = photo;
  const all = (filters, attributes, ...label) =>
    routed(element("a", attributes, ...label), opening({ ...without(FILTERS), ...filters }), {
      page: "photos",
    });
  const tag = (name) =>
    element(
      "span",
      { class: "chip", "data-id": id },
      all({ tag: name }, {}, icon("tag"), plain(name)),
      iconButton("close", `Take off the tag ${plain(name)}`, {
        onclick: trying(() => retag("remove", name, [id])),
      }),
    );
  const date = taken?.slice(0, 10);
  const [exposure, folder] = [exposureOf(photo), folderOf(path)];
  const sameDay = { taken_from: date, taken_to: date };
  return [
    label && fact("Label", all({ label }, { title: "All photos with this label" }, plain(label))),
    split && fact("Split", all({ split }, { title: "All photos of this split" }, plain(split))),
    fact(
      "Date",
      taken ? all(sameDay, { title: "All photos of this day" }, dateOf(photo)) : dateOf(photo),
    ),
    fact("File", sizeOf(photo)),
    camera && fact("Camera", plain(camera)),
    exposure && fact("Exposure", exposure),
    fact(
      photo.uploaded ? "Uploaded to" : "Folder",
      all({ folder }, { title: "All photos in this folder" }, plain(folder)),
    ),
    tags.length > 0 && fact("Tags", element("div", { class: "row" }, tags.map(tag))),
  ];
}
