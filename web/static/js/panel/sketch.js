// Painting a rough picture. Each stroke is a step in the history, so Back undoes it.

import { ARROWS, byId, clamp, debounced } from "../shared/dom.js";
import { keep, kept } from "../shared/pictures.js";
import { go, without } from "../shared/route.js";
import { watch } from "../shared/store.js";
import { swatches } from "./colours.js";
import { MARKS } from "./feedback.js";

const KEY_STEP = 24;

export function mountSketch() {
  const canvas = byId("canvas");
  const context = canvas.getContext("2d");
  const paint = byId("paint");
  let brush = [canvas.width / 2, canvas.height / 2];
  let isPainting = false;
  let drawn;

  function moveBrush(to, { isDown }) {
    if (isDown) {
      Object.assign(context, {
        strokeStyle: paint.value,
        lineWidth: byId("brush").value,
        lineCap: "round",
      });
      context.beginPath();
      context.moveTo(...brush);
      context.lineTo(to[0] + 0.01, to[1]); // a line of no length would leave no dot
      context.stroke();
    }
    brush = to;
  }

  function show(key) {
    drawn = key;
    go({ sketch: key, ...without(MARKS), k: null });
  }

  async function search() {
    const png = await new Promise((resolve) => canvas.toBlob(resolve));
    const key = await keep("sketch", new File([png], "sketch.png"));
    if (!byId("sketch").hidden) show(key);
  }

  const under = ({ offsetX, offsetY }) =>
    [offsetX, offsetY].map((at) => (at * canvas.width) / canvas.clientWidth);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    isPainting = true;
    brush = under(event);
    moveBrush(brush, { isDown: true });
  });
  canvas.addEventListener("pointermove", (event) => {
    if (isPainting && event.isPrimary) moveBrush(under(event), { isDown: true });
  });
  canvas.addEventListener("lostpointercapture", () => {
    if (isPainting) search();
    isPainting = false;
  });

  const searchSoon = debounced(search, 300);
  function showBrush() {
    const [x, y] = brush.map((at) => (at * canvas.clientWidth) / canvas.width);
    byId("brush-tip").style.translate = `${x}px ${y}px`;
  }
  canvas.addEventListener("focus", showBrush);
  canvas.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const sides = [canvas.width, canvas.height];
    const to = ARROWS[event.key].map((way, axis) =>
      clamp(brush[axis] + way * KEY_STEP, 0, sides[axis]),
    );
    moveBrush(to, { isDown: event.shiftKey });
    showBrush();
    if (event.shiftKey) searchSoon();
  });

  function usePaint(colour) {
    paint.value = colour;
    for (const swatch of byId("sketch-swatches").children) {
      swatch.setAttribute("aria-pressed", swatch.value === colour);
    }
  }
  byId("sketch-swatches").append(...swatches(usePaint));
  paint.addEventListener("input", () => usePaint(paint.value));
  usePaint(paint.value);

  const wipe = () => context.clearRect(0, 0, canvas.width, canvas.height);

  byId("sketch-fill").addEventListener("click", () => {
    Object.assign(context, {
      fillStyle: paint.value,
      globalCompositeOperation: "destination-over",
    });
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.globalCompositeOperation = "source-over";
    search();
  });
  byId("sketch-clear").addEventListener("click", () => {
    wipe();
    show(undefined);
  });

  watch(
    ({ address }) => [address.sketch],
    async ({ address: { sketch } }) => {
      if (sketch === drawn) return;
      drawn = sketch;
      wipe();
      // If the browser no longer has it, the search says so.
      const picture = sketch && (await kept(sketch).then(createImageBitmap, () => null));
      if (picture && drawn === sketch) context.drawImage(picture, 0, 0);
    },
  );
}
