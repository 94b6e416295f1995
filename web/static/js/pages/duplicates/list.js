// Finishing the job: the checked list of files that were given up, Set aside and Put back.

import { get, url } from "../../shared/api.js";
import { byId, element, fill, onClick, say } from "../../shared/dom.js";
import { bytes, counted, number, pathLines, plain, sentence } from "../../shared/format.js";
import { copyText } from "../../shared/hand_over.js";
import { confirm, fileLine, toast, trying } from "../../shared/notices.js";
import { runJob } from "../../shared/status.js";
import { live, refresh } from "../../shared/store.js";
import { saved } from "./decisions.js";
import { stepOf } from "./terms.js";

const PAGE = 200;

export function mountList() {
  let cleanup = { list: null };
  let pages = 1;
  let isMoving = false;

  async function fetchPages(signal) {
    const found = await get("/api/redundant", { limit: PAGE }, signal);
    for (let page = 1; page < pages; page++) {
      const { list, last } = await get(
        "/api/redundant",
        { offset: page * PAGE, limit: PAGE },
        signal,
      );
      found.list?.files.push(...(list?.files ?? []));
      found.list?.held_back.push(...(list?.held_back ?? []));
      found.last?.held_back.push(...(last?.held_back ?? []));
    }
    return found;
  }

  function show(found) {
    cleanup = found;
    draw(isMoving ? { ...found, list: null } : found, isMoving);
  }

  /** Files and sidecars change without the library's knowing, so each visit checks them again. */
  async function load(signal, isRefresh) {
    if (isMoving) return;
    if (!isRefresh) show({ ...cleanup, list: null });
    await saved();
    const found = await fetchPages(signal);
    if (isRefresh && found.list?.is_current) return show(found);
    show({ ...found, list: null });
    await runJob("POST", "/api/redundant");
    const checked = await fetchPages(signal);
    show(checked.list?.is_current ? checked : { ...checked, list: null });
  }

  async function move(path, body) {
    isMoving = true;
    show(cleanup);
    try {
      await runJob("POST", path, body);
    } finally {
      isMoving = false;
      refresh();
    }
  }

  async function setAside() {
    const { key, total, size } = cleanup.list;
    const files = counted(total, "file");
    const parts = [
      "They move into a folder named imgsom-set-aside, in the folder that you added. So do the sidecars and videos that no other photo uses.",
      `Nothing is deleted, and Put back undoes it. You gain the ${bytes(size)} when you delete that folder yourself.`,
    ];
    if (await confirm(`Set ${files} aside?`, parts, `Set aside ${files}`))
      await move("/api/set-aside", { key });
  }

  async function copy() {
    const reply = get("/api/redundant/paths", { key: cleanup.list.key });
    const paths = reply.then((text) => text.split("\n").filter(Boolean));
    await copyText(paths.then(pathLines));
    toast(`Copied ${counted((await paths).length, "path")}.`);
  }

  live(
    (now) => stepOf(now) === "list" && [true],
    load,
    (error) => say(byId("redundant-summary"), sentence(error.message)),
  );
  onClick("redundant-copy", trying(copy));
  onClick("set-aside", trying(setAside));
  onClick(
    "put-back",
    trying(() => move("/api/put-back")),
  );
  onClick("redundant-more", () => {
    pages += 1;
    refresh();
  });
}

function draw({ list, aside, last }, isMoving) {
  const { key, total = 0, size, files = [], held = 0, held_back: heldBack = [] } = list ?? {};
  const summary = total
    ? `${counted(total, "file")}, ${bytes(size)}. Each has been read and checked, and so has its keeper.`
    : "Nothing is on the list. A file comes here when you confirm a group that gives it up.";
  const waiting = isMoving ? "Moving the files…" : "Checking the files…";
  say(byId("redundant-summary"), list ? summary : waiting);
  byId("redundant-tools").hidden = !total;
  if (total) byId("redundant-download").href = url("/api/redundant/paths", { key });
  fill(byId("redundant-files"), files.map(spareLine));

  byId("held").hidden = !held;
  say(byId("held-title"), `Held back: ${counted(held, "file")}`);
  fill(byId("held-files"), heldBack.map(heldLine));

  byId("aside").hidden = !aside?.files;
  byId("put-back").disabled = isMoving;
  if (aside?.files) {
    say(byId("aside-title"), `Set aside: ${counted(aside.files, "file")}, ${bytes(aside.size)}`);
    fill(
      byId("aside-folders"),
      aside.folders.map((folder) => fileLine(folder)),
    );
  }

  say(byId("moved"), last && !isMoving && outcomeOf(last));
  byId("moved").classList.toggle("warning", last?.held > 0);
  fill(byId("moved-held"), (last?.held_back ?? []).map(heldLine));
  byId("redundant-more").hidden =
    files.length >= total && heldBack.length >= held && !(last?.held > last?.held_back.length);
}

const heldLine = ({ path, reason }) => fileLine(path, reason);

const spareLine = ({ path, size, kept }) =>
  element(
    "li",
    {},
    plain(path),
    element("span", {}, `${bytes(size)} · Its keeper is ${plain(kept)}`),
  );

function outcomeOf({ action, files, held }) {
  const done = `${counted(files, "file")} ${files === 1 ? "was" : "were"} ${action.replace("-", " ")}.`;
  return held ? `${done} ${number(held)} could not be moved:` : done;
}
