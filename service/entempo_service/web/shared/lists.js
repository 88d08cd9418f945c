// The API's lists, which grow by a page at a time and keep themselves up to date.

import { get, isPassing } from "./api.js";
import { button, fill, h, isAbort, note } from "./dom.js";
import { leaving, refresh } from "./route.js";
import { session } from "./session.js";
import { table } from "./tables.js";

const PAGE_ROWS = 50;
const FRESH_MILLISECONDS = 2000;
const FOCUSABLE = "a, button, [tabindex]";

async function firstRows(path, query, wanted, cursor) {
  const limit = Math.min(wanted, session.catalog.limits.max_list_rows);
  const page = await get(path, { ...query, limit, cursor });
  if (!page.next || limit === wanted) return page;
  const rest = await firstRows(path, query, wanted - limit, page.next);
  return { ...rest, rows: [...page.rows, ...rest.rows] };
}

/** Keeps the focus on the same row's control, wherever that row has moved. */
function fillUnderFocus(box, ...content) {
  const focused = box.contains(document.activeElement) && document.activeElement;
  const controls = (id) => [
    ...((id ? box.querySelector(`[data-id="${id}"]`) : box)?.querySelectorAll(FOCUSABLE) ?? []),
  ];
  const id = focused && focused.closest("[data-id]")?.dataset.id;
  const place = id ? controls(id).indexOf(focused) : 0;
  const scrolled = box.firstChild?.scrollLeft;
  fill(box, content).firstChild.scrollLeft = scrolled;
  if (focused) (controls(id)[place] ?? controls()[0])?.focus({ preventScroll: true });
}

/** On a phone each row becomes a block, whose cells carry their column's title. */
export function stackable(node) {
  const titles = [...node.querySelectorAll("th")].map((head) => head.textContent);
  for (const cell of node.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex];
  node.classList.add("stackable");
  return node;
}

/** Calls `reload` every few seconds, while the node is in view. */
export function keepFresh(node, reload) {
  let loading = false;
  const timer = setInterval(async () => {
    // A row must not move from under a pressed button.
    if (loading || !node.isConnected || document.hidden || node.matches(":active")) return;
    loading = true;
    await reload().catch((error) => isAbort(error) || isPassing(error) || refresh());
    loading = false;
  }, FRESH_MILLISECONDS);
  leaving().addEventListener("abort", () => clearInterval(timer));
  return node;
}

/**
 * The node has the current `rows`, and can `reload` at once.
 * `columns` may be a function that loads them, where they show more than the rows hold.
 */
export async function list(path, query, columns, empty) {
  const box = h("div");
  let [wanted, latest, shown] = [PAGE_ROWS, 0, null];
  const more = () => {
    wanted += PAGE_ROWS;
    return box.reload();
  };
  box.reload = async () => {
    const turn = ++latest;
    const page = await firstRows(path, query, wanted);
    if (JSON.stringify(page) === shown) return;
    const current = typeof columns === "function" ? await columns(page.rows) : columns;
    // A press may have begun while the rows were on their way.
    if (turn !== latest || box.matches(":active")) return;
    [shown, box.rows] = [JSON.stringify(page), page.rows];
    fillUnderFocus(
      box,
      box.rows.length ? stackable(table(current, box.rows)) : note(empty),
      page.next && h("div.toolbar", button("Show more", more)),
    );
  };
  await box.reload();
  return keepFresh(box, box.reload);
}
