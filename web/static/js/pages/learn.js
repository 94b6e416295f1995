// Two small maps in training. The server's engine trains them, a few epochs ahead of the screen.

import { get } from "../shared/api.js";
import { byId, pause } from "../shared/dom.js";
import { complain } from "../shared/notices.js";
import { go } from "../shared/route.js";
import { latest, watch } from "../shared/store.js";

const EPOCHS_AT_ONCE = 20;
const WHOLE_RUN_MILLISECONDS = 9000;
const DEMOS = { mesh: drawMesh, colours: drawColours };

export function mount() {
  let run = null;
  let epoch = 0;
  let frames = null;
  let isPlaying = false;

  function fetchFrom(start) {
    const ask = (demo) =>
      get(`/api/learn/${demo}`, { ...run.options, start, count: EPOCHS_AT_ONCE });
    const { fetched } = run;
    if (!fetched.has(start)) {
      fetched.set(start, Promise.all(Object.keys(DEMOS).map(ask)));
      fetched.get(start).catch(() => fetched.delete(start));
    }
    return fetched.get(start);
  }

  async function showEpoch(wanted, signal) {
    epoch = wanted;
    const start = wanted - (wanted % EPOCHS_AT_ONCE);
    const fetched = await fetchFrom(start);
    signal.throwIfAborted();
    frames = fetched.map((some) => some[wanted - start]);
    if (start + EPOCHS_AT_ONCE <= frames[0].epochs) fetchFrom(start + EPOCHS_AT_ONCE);
    draw();
  }

  const isOver = () => frames !== null && epoch >= frames[0].epochs;

  /** Show an epoch, and with `playing` those after it. */
  const goTo = latest(
    async (signal, wanted, playing = false) => {
      setPlaying(playing);
      await showEpoch(wanted, signal);
      while (playing && !isOver()) {
        await pause(WHOLE_RUN_MILLISECONDS / frames[0].epochs);
        signal.throwIfAborted();
        await showEpoch(epoch + 1, signal);
      }
      setPlaying(false);
    },
    (error) => {
      setPlaying(false);
      complain(error);
    },
  );

  function setPlaying(playing) {
    isPlaying = playing;
    byId("play").textContent = playing ? "Pause" : "Play";
  }

  function draw() {
    for (const [place, [demo, drawDemo]] of Object.entries(DEMOS).entries()) {
      const { epoch: at, epochs, rate, radius, weights } = frames[place];
      drawDemo(byId(`${demo}-demo`), weights);
      byId(`${demo}-reading`).textContent =
        `Epoch ${at} of ${epochs} · rate ${rate.toFixed(3)} · radius ${radius.toFixed(1)}`;
      byId("epochs").value = at / epochs;
    }
  }

  byId("play").addEventListener("click", () =>
    goTo(isOver() && !isPlaying ? 0 : epoch, !isPlaying),
  );
  byId("step").addEventListener("click", () => isOver() || goTo(epoch + 1));
  byId("reset").addEventListener("click", () => goTo(0));
  byId("schedule").addEventListener("change", ({ target }) => go({ schedule: target.value }));
  byId("reseed").addEventListener("click", () => go({ seed: Math.floor(Math.random() * 1e6) }));
  watch(
    ({ theme }) => [theme],
    () => frames && draw(),
  );
  watch(
    ({ page, address }) => page === "learn" && [address.schedule, address.seed],
    ({ page, address: { schedule = "exponential", seed } }) => {
      if (page !== "learn") {
        goTo.cancel();
        return setPlaying(false);
      }
      byId("schedule").value = schedule;
      run = { options: { schedule, seed }, fetched: new Map() };
      goTo(0, isPlaying);
    },
  );
}

function drawMesh(canvas, weights) {
  const context = canvas.getContext("2d");
  const margin = canvas.width / 20;
  const side = canvas.width - 2 * margin;
  const rows = weights.map((row) => row.map((unit) => unit.map((share) => margin + share * side)));
  const columns = rows[0].map((_, column) => rows.map((row) => row[column]));
  context.reset();
  context.strokeStyle = context.fillStyle = getComputedStyle(canvas).color;
  context.globalAlpha = 0.08;
  context.fillRect(margin, margin, side, side);
  Object.assign(context, { globalAlpha: 0.6, lineWidth: 2, lineJoin: "round" });
  for (const line of [...rows, ...columns]) {
    context.beginPath();
    for (const unit of line) context.lineTo(...unit);
    context.stroke();
  }
  context.globalAlpha = 1;
  for (const unit of rows.flat()) {
    context.beginPath();
    context.arc(...unit, 5, 0, 2 * Math.PI);
    context.fill();
  }
}

function drawColours(canvas, weights) {
  Object.assign(canvas, { width: weights[0].length, height: weights.length });
  const levels = weights.flat().flatMap((unit) => [...unit, 1].map((share) => share * 255));
  canvas
    .getContext("2d")
    .putImageData(new ImageData(Uint8ClampedArray.from(levels), canvas.width), 0, 0);
}
