// Scrolling through content that is taller than a browser lets an element be.
//
// The frame stands in for the content, which is drawn `shift` pixels higher than it lies. The wheel
// and fingers move it one to one. The scroll bar's thumb jumps, and then lands in proportion.

import { clamp, debounced } from "./dom.js";

// Firefox stops at 17.9 million, and Chromium at 33.5 million device pixels.
const TALLEST = 6_000_000;
// This near to either end, the frame and the content agree.
const EDGE = 50_000;

/** `frame` lies within `scroller`, perhaps below other things. `moved` is called on each scroll. */
export function createScrolling(scroller, frame, moved) {
  let extra = 0;
  let shift = 0;
  let seen = 0;

  /** How far the frame's top is above the top of the view. */
  const real = () => scroller.getBoundingClientRect().top - frame.getBoundingClientRect().top;
  const middle = () => TALLEST - scroller.clientHeight - 2 * EDGE;
  const shiftAt = (top, span) => Math.round(extra * clamp((top - EDGE) / span, 0, 1));

  function scrollTo(top) {
    shift = shiftAt(top, middle() + extra);
    const distance = top - shift - real();
    if (Math.abs(distance) >= 1) scroller.scrollTop += distance;
    seen = real();
  }

  function align() {
    if (!extra || !frame.offsetParent) return;
    scrollTo(real() + shift);
    moved();
  }
  const alignSoon = debounced(align, 400);

  scroller.addEventListener("scroll", () => {
    const top = real();
    const isJump = Math.abs(top - seen) > 3 * scroller.clientHeight;
    seen = top;
    if (isJump) shift = shiftAt(top, middle());
    if (Math.min(top, TALLEST - top) < EDGE / 2) align();
    else if (!isJump) alignSoon();
    moved();
  });

  return {
    /** Of the content, the pixel at the top of the view; below 0 while the frame starts lower. */
    top: () => real() + shift,
    shift: () => shift,
    scrollTo,
    setHeight(height) {
      extra = Math.max(0, height - TALLEST);
      shift = Math.min(shift, extra);
      frame.style.height = `${height - extra}px`;
    },
  };
}
