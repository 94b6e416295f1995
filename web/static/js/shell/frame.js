// What works from the first moment: the top bar, dropping files, and word of what the server does.

import { byId, mark, onClick, say } from "../shared/dom.js";
import { followExtractors } from "../shared/extractors.js";
import { number, sentence } from "../shared/format.js";
import { opening, routed } from "../shared/route.js";
import { poll } from "../shared/status.js";
import { state, update, watch } from "../shared/store.js";
import { mountTokenForm } from "../shared/token_form.js";
import { mountDropping } from "./dropping.js";
import { mountFolderPicker } from "./folder_picker.js";
import { mountSearchBox } from "./search_box.js";

const FILTERED_PAGES = ["explore", "photos", "compare"];

export const hasFilters = ({ page, status, address }) =>
  (FILTERED_PAGES.includes(page) || (page === "duplicates" && !address.step)) &&
  status?.photos > 0 &&
  !(page === "photos" && address.ask === "selection");

export function mountFrame() {
  watch(
    (now) => [hasFilters(now)],
    (now) => (byId("filters").hidden = !hasFilters(now)),
  );
  followExtractors();
  mountTabs();
  mountTheme();
  mountSearchBox();
  mountFolderPicker();
  mountDropping();
  watch(({ status, outage }) => [status, outage], showActivity);
  document.addEventListener("visibilitychange", () => document.hidden || poll());

  const dialog = byId("locked");
  mountTokenForm(poll);
  watch(
    ({ isLocked }) => [isLocked],
    ({ isLocked }) => (isLocked ? dialog.showModal() : dialog.close()),
  );
  dialog.addEventListener("close", () => update({ isLocked: false }));
}

/** A page is found as it was left, and its own tab starts it afresh. Typed words go along. */
function arrivalAt(page) {
  if (page === state.page) return opening({ wide: null });
  const { text } = state.address;
  return text && ["explore", "photos"].includes(page) ? opening({ text }) : {};
}

function mountTabs() {
  for (const link of document.querySelectorAll("a[data-page]")) {
    const { page } = link.dataset;
    routed(link, () => arrivalAt(page), { page, isReturn: true });
  }
  onClick("skip", (event) => {
    event.preventDefault();
    byId("main").focus();
  });
  watch(
    ({ page }) => [page],
    ({ page }) => {
      for (const section of document.querySelectorAll(".page"))
        section.hidden = section.id !== `${page}-page`;
      for (const tab of byId("tabs").children)
        mark(tab, "aria-current", tab.dataset.page === page && "page");
      byId("main").dataset.page = page;
      document.title = `${byId("tabs").querySelector("[aria-current]").textContent} · imgsom`;
    },
  );
}

function mountTheme() {
  const root = document.documentElement;
  const darkSystem = matchMedia("(prefers-color-scheme: dark)");
  const note = () =>
    update({ theme: root.dataset.theme ?? (darkSystem.matches ? "dark" : "light") });
  darkSystem.addEventListener("change", note);
  note();
  onClick("theme", () => {
    root.dataset.theme = state.theme === "dark" ? "light" : "dark";
    note();
    localStorage.theme = state.theme;
  });
}

function showActivity({ status, outage }) {
  const { busy, stage, error, photos } = (!outage && status) || {};
  const { name, done, total } = stage ?? { name: "Indexing" };
  const count = total ? `${number(done)} of ${number(total)}` : number(done || photos || "");
  byId("activity").hidden = !busy && !stage;
  byId("activity-text").textContent = total || done || !stage ? `${name} ${count}` : name;
  mark(byId("activity-progress"), "value", total ? done / total : null);
  say(
    byId("trouble"),
    outage ? `${outage} Trying again…` : error && `Indexing stopped. ${sentence(error)}`,
  );
}
