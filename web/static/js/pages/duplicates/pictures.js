// A group's pictures, which zoom and move as one.

import { debounced, element } from "../../shared/dom.js";
import { fileName } from "../../shared/format.js";
import { complain } from "../../shared/notices.js";
import { addressesFor, sharpen } from "../../shared/pictures.js";
import { latest } from "../../shared/store.js";
import { createZoom } from "../../shared/zoom.js";

// Groups that are passed faster than this have no original read for them.
const LINGER_MILLISECONDS = 120;
const PICTURES_AT_ONCE = 9;

const nextFrame = () => new Promise(requestAnimationFrame);

/** One read serves all identical files. */
export const picturedBy = ({ kind, files }, file) =>
  (kind === "identical" ? (files.find(({ in_reach }) => in_reach) ?? files[0]) : file).photo;

/** `zoomed(isZoomed)` hears of each change, and `swiped(step)` of a swipe. */
export function createPictures(group, { zoomed, swiped }) {
  let leader = null;
  const panes = group.files.map((file, index) => {
    const photo = picturedBy(group, file);
    const image = element("img", {
      loading: index >= PICTURES_AT_ONCE && "lazy",
      src: photo.thumbnail,
      alt: fileName(file.photo.path),
      draggable: "false",
    });
    const scale = element("span", { class: "scale" });
    const frame = element("div", { class: "viewer-frame" }, image);
    const box = element("div", { class: "pane" }, frame, scale);
    const pane = { photo, image, frame, box, scale, share: 0, isZoomed: false };
    pane.zoom = createZoom(frame, image, { changed: (...size) => changed(pane, ...size), swiped });
    pane.sharpen = latest(async (signal, addresses) => {
      pane.isSmaller = !(await sharpen(image, addresses, signal)) || !file.in_reach;
      pane.isLoading = false;
      label(pane);
    }, complain);
    return pane;
  });
  const pixels = ({ photo }) => photo.width * photo.height;
  const largest = panes.reduce((best, pane) => (pixels(pane) > pixels(best) ? pane : best));

  function label({ scale, share, isZoomed, isLoading, isSmaller }) {
    const size = isZoomed && `${isLoading ? "Loading… " : ""}${Math.round(100 * share)}%`;
    scale.textContent = isSmaller ? "Stored picture only" : size || "";
  }

  function changed(pane, share, isZoomed) {
    Object.assign(pane, { share, isZoomed });
    label(pane);
    if (leader) return;
    if (isZoomed || panes.some((one) => one.isZoomed)) {
      leader = pane;
      for (const other of panes) if (other !== pane) other.zoom.follow(pane.zoom.view());
      leader = null;
    }
    zoomed(isZoomed);
    sharpenSoon();
  }

  const sharpenSoon = debounced(() => {
    for (const pane of panes.filter(({ isInView, box }) => isInView && box.isConnected)) {
      const addresses = addressesFor(pane.photo, pane.share, pane.isZoomed);
      if (addresses.length <= pane.wanted) continue;
      Object.assign(pane, { wanted: addresses.length, isLoading: true });
      label(pane);
      pane.sharpen(addresses);
    }
  }, LINGER_MILLISECONDS);

  const inView = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries)
      panes.find(({ box }) => box === target).isInView = isIntersecting;
    sharpenSoon();
  });

  return {
    boxes: panes.map(({ box }) => box),
    /** The zoom of the picture at `index`, or else of the one with most pixels. */
    zoom: (index) => (panes[index] ?? largest).zoom,
    /** Call it once the boxes are in the page. Resolves to true when they have been on the screen. */
    async show() {
      for (const { photo, zoom, box } of panes) {
        zoom.setSize(photo.width, photo.height);
        inView.observe(box);
      }
      const first = panes.slice(0, PICTURES_AT_ONCE);
      await Promise.allSettled(first.map(({ image }) => image.decode()));
      await nextFrame();
      await nextFrame(); // the first runs before its frame is painted
      return true;
    },
    drop() {
      inView.disconnect();
      for (const pane of panes) pane.sharpen.cancel();
    },
  };
}

/** Returns a function that has the browser fetch the pictures of the groups that come next. */
export function createPrefetch() {
  let images = new Map();
  const addresses = (groups, size) =>
    groups.flatMap((group) =>
      group.files.slice(0, PICTURES_AT_ONCE).map((file) => picturedBy(group, file)[size]),
    );
  const image = (src) => images.get(src) ?? Object.assign(new Image(), { src });
  const sharpenNext = debounced((groups) => {
    for (const src of addresses(groups, "large")) images.set(src, image(src));
  }, 5 * LINGER_MILLISECONDS);
  return (groups) => {
    images = new Map(addresses(groups, "thumbnail").map((src) => [src, image(src)]));
    sharpenNext(groups.slice(0, 1));
  };
}
