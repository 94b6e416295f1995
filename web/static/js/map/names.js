// Names on the mosaic and on the clusters. The server says at which scales each has room.

import { get } from "../shared/api.js";
import { byId, element, onClick, pause } from "../shared/dom.js";
import { complainOnce } from "../shared/notices.js";
import { opening, routed } from "../shared/route.js";
import { live, memorize, recall, state, update, watch } from "../shared/store.js";
import { point } from "./mosaic.js";

const VIEWS = ["mosaic", "clusters"];
const ASK_AGAIN_MILLISECONDS = 2000;
const BROAD_PIXELS = 260;

/** `stagedView(state)` is the view on the stage, if there is one. */
export function mountNames(map, stagedView) {
  const toggle = byId("show-names");
  const isOffered = (now) => VIEWS.includes(stagedView(now)) && now.words?.coarse > 0;
  const isWanted = (now) => isOffered(now) && now.areNamesOn;

  update({ areNamesOn: recall("localStorage", "names") ?? true, names: null });
  onClick("show-names", () => {
    memorize("localStorage", "names", !state.areNamesOn);
    update({ areNamesOn: !state.areNamesOn });
  });
  watch(
    (now) => [isOffered(now), now.areNamesOn],
    (now) => {
      toggle.hidden = !isOffered(now);
      toggle.setAttribute("aria-pressed", now.areNamesOn);
    },
  );
  // Live views are refreshed as more photos are described.
  live((now) => isWanted(now) && [now.address.extractor, now.mosaic?.version], load, complainOnce);

  /** Those that have room where a slot or cell is `scale` pixels high. Places belong to one map. */
  const shownIn = (view, version, scale) =>
    isWanted(state) && stagedView(state) === view && state.names?.version === version
      ? state.names.names.filter(
          (name) =>
            name.view === view && name.min_scale <= scale && scale < (name.max_scale ?? Infinity),
        )
      : [];
  const draws = [onMosaic(map, shownIn), onClusters(shownIn)];
  watch(
    (now) => [isWanted(now), stagedView(now), now.names, now.mosaic, now.cellsDrawn],
    () => draws.forEach((draw) => draw()),
  );
}

async function load(signal) {
  for (;;) {
    const names = await get("/api/map/names", { extractor: state.address.extractor }, signal);
    if (names.final) return update({ names });
    await pause(ASK_AGAIN_MILLISECONDS);
  }
}

function link({ text }, attributes) {
  const about = { class: "map-name", title: `Search for ${text}`, draggable: "false" };
  return routed(element("a", { ...about, ...attributes }, text), opening({ words: text }));
}

/** Keeps the elements of names that stay, so that neither the focus nor a click is lost. */
function keeper(add) {
  const kept = new Map();
  return (names, scale) => {
    const wanted = new Map(names.map((one) => [[one.text, one.row, one.column].join(), one]));
    for (const [key, { remove }] of kept) if (!wanted.has(key) && kept.delete(key)) remove();
    for (const [key, name] of wanted) {
      if (!kept.has(key)) kept.set(key, add(name));
      kept.get(key).label.classList.toggle("broad", name.side * scale >= BROAD_PIXELS);
    }
  };
}

function onMosaic(map, shownIn) {
  const middle = ({ row, column }) => point(row + 0.5, column + 0.5);
  map.createPane("names");
  const show = keeper((name) => {
    const label = link(name);
    // Neither may reach the map, which would open the photo beneath.
    L.DomEvent.on(label, "click", L.DomEvent.stopPropagation);
    label.addEventListener("keydown", (event) => event.key === "Enter" && event.stopPropagation());
    const marker = L.marker(middle(name), {
      icon: L.divIcon({ className: "", iconSize: [0, 0], html: label }),
      pane: "names",
      interactive: false,
      keyboard: false,
    }).addTo(map);
    return { label, remove: () => marker.remove() };
  });
  // A drag that began on a name ends in a click on it.
  const ignoreDrag = (event) => map.dragging.moved() && event.detail && L.DomEvent.stop(event);
  map.getPane("names").addEventListener("click", ignoreDrag, { capture: true });

  function draw() {
    const [scale, inView] = [2 ** map.getZoom(), map.getBounds()];
    const names = state.mosaic ? shownIn("mosaic", state.mosaic.version, scale) : [];
    show(
      names.filter((name) => inView.contains(middle(name))),
      scale,
    );
  }
  map.on("move resize", draw);
  return draw;
}

function onClusters(shownIn) {
  const [grid, layer] = [byId("cells"), byId("cell-names")];
  const show = keeper((name) => {
    const label = link(name, { style: { "--row": name.row, "--column": name.column } });
    label.classList.toggle("shifted", name.row % 2 === 1);
    layer.append(label);
    return { label, remove: () => label.remove() };
  });

  function draw() {
    const { version, rows } = state.cellsDrawn ?? {};
    const scale = grid.offsetHeight / rows;
    const names = version ? shownIn("clusters", version, scale) : [];
    // The view has only the first rows of a very large grid.
    show(
      names.filter(({ row }) => row < rows),
      scale,
    );
  }
  new ResizeObserver(draw).observe(grid);
  return draw;
}
