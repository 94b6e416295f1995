// A picture in a frame: fitted, or zoomed and moved by wheel, drag and pinch.

import { clamp, setStyles } from "./dom.js";

const MOST_MAGNIFIED = 4;
const LARGEST_FIT = 2;
const SWIPE_PIXELS = 50;
const CLICK_PIXELS = 5;

/**
 * `changed(share)` hears the size as a share of the original's pixels on the screen's, and
 * `swiped(step)` of a swipe over the fitted picture. The view outlasts the picture, so that a
 * detail can be compared from photo to photo.
 */
export function createZoom(frame, image, { changed, swiped }) {
  const pointers = new Map();
  let size = [1, 1];
  let zoomed = null; // CSS pixels for each of the picture's, or null to fit
  let centre = [0.5, 0.5];
  let travel = null; // of a single pointer since it went down

  const room = () => [frame.clientWidth, frame.clientHeight];
  const fitted = () => Math.min(room()[0] / size[0], room()[1] / size[1], LARGEST_FIT);
  const scale = () => zoomed ?? fitted();
  const actual = () => 1 / devicePixelRatio;

  function draw() {
    const sides = size.map((side) => side * scale());
    centre = centre.map((share, axis) => {
      const margin = Math.min(0.5, room()[axis] / 2 / sides[axis]);
      return clamp(share, margin, 1 - margin);
    });
    const [left, top] = centre.map((share, axis) =>
      Math.round(room()[axis] / 2 - share * sides[axis]),
    );
    setStyles(image, {
      width: `${sides[0]}px`,
      height: `${sides[1]}px`,
      translate: `${left}px ${top}px`,
    });
    frame.classList.toggle("zoomed", zoomed !== null);
    changed(scale() * devicePixelRatio, zoomed !== null);
  }

  function pan(by) {
    centre = centre.map((share, axis) => share - by[axis] / (size[axis] * scale()));
    draw();
  }

  /** The point of the picture under `at`, which is measured from the frame's middle, stays there. */
  function zoomTo(wanted, at = [0, 0]) {
    const before = scale();
    zoomed = wanted;
    pan(at.map((pixels) => pixels * (1 - scale() / before)));
  }

  function zoomBy(factor, at) {
    const wanted = Math.min(scale() * factor, Math.max(MOST_MAGNIFIED * actual(), fitted()));
    zoomTo(wanted <= fitted() ? null : wanted, at);
  }

  const toggle = (at) => zoomTo(zoomed === null ? actual() : null, at);

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return [clientX - left - width / 2, clientY - top - height / 2];
  }

  frame.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    frame.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    travel = pointers.size === 1 ? [0, 0] : null;
  });
  frame.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), pointOf(event)];
    if (!from) return;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, to);
    const step = [to[0] - from[0], to[1] - from[1]];
    const gap = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
    if (other) zoomBy(gap(to) / gap(from), other);
    else pan(step);
    travel &&= travel.map((pixels, axis) => pixels + step[axis]);
  });
  frame.addEventListener("pointerup", (event) => {
    if (!pointers.has(event.pointerId) || !travel) return;
    const [across, down] = travel.map(Math.abs);
    if (Math.max(across, down) < CLICK_PIXELS) toggle(pointOf(event));
    else if (zoomed === null && across > Math.max(SWIPE_PIXELS, down))
      swiped(-Math.sign(travel[0]));
  });
  frame.addEventListener("lostpointercapture", ({ pointerId }) => pointers.delete(pointerId));
  frame.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A touchpad's pinch arrives as small steps with Ctrl.
    zoomBy(2 ** clamp(-event.deltaY / (event.ctrlKey ? 60 : 300), -0.5, 0.5), pointOf(event));
  });
  new ResizeObserver(() => frame.clientWidth && draw()).observe(frame);

  return {
    pan,
    zoomBy,
    toggle,
    /** For linking frames. The magnification is of the fitted size, so that sizes may differ. */
    view: () => ({ magnified: zoomed && zoomed / fitted(), centre }),
    follow(view) {
      zoomed = view.magnified && view.magnified * fitted();
      centre = view.centre;
      draw();
    },
    fit: () => (zoomed = null),
    setSize(width, height) {
      size = [width, height];
      draw();
    },
  };
}
