// Dragging a box over an element. A box is [left, top, right, bottom], in shares of its size.

import { clamp, setStyles } from "./dom.js";

const LEAST_PIXELS = 6;

export function placeBox(shown, box) {
  shown.hidden = !box;
  if (!box) return;
  const [left, top, right, bottom] = box.map((share) => share * 100);
  setStyles(shown, { inset: `${top}% ${100 - right}% ${100 - bottom}% ${left}%` });
}

/** `done` gets the box, or null after a mere click or a cancelled drag. */
export function dragBox(surface, shown, done, mayStart = () => true) {
  const start = (down) => {
    if (down.button || !down.isPrimary || !mayStart(down)) return;
    down.preventDefault();
    down.stopPropagation();
    const { left, top, width, height } = surface.getBoundingClientRect();
    const span = (from, to, origin, size) =>
      [Math.min(from, to), Math.max(from, to)].map((at) => clamp((at - origin) / size, 0, 1));
    const drag = new AbortController();
    const on = (type, listener) =>
      surface.addEventListener(type, listener, { signal: drag.signal });
    let box = null;

    surface.setPointerCapture(down.pointerId);
    on("pointermove", ({ clientX, clientY }) => {
      const [x0, x1] = span(down.clientX, clientX, left, width);
      const [y0, y1] = span(down.clientY, clientY, top, height);
      const isBox = Math.min((x1 - x0) * width, (y1 - y0) * height) >= LEAST_PIXELS;
      box = isBox ? [x0, y0, x1, y1] : null;
      if (box) placeBox(shown, box);
    });
    on("pointercancel", () => (box = null));
    on("lostpointercapture", () => {
      drag.abort();
      done(box);
    });
  };
  surface.addEventListener("pointerdown", start, { capture: true });
}
