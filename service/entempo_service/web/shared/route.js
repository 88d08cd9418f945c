// The address after "#" names the view and its choices, so that each can be linked to.

let visit = new AbortController();
let show;
let shownPath;

export function place() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

export function address(path, query = {}) {
  const text = String(new URLSearchParams(query));
  return `#/${path.join("/")}${text && "?"}${text}`;
}

/** Aborts when the view goes, and with it that view's requests and timers. */
export const leaving = () => visit.signal;

export function onVisit(handler) {
  show = handler;
  addEventListener("hashchange", refresh);
  refresh();
}

export function refresh() {
  visit.abort();
  visit = new AbortController();
  const path = place().path.join("/");
  show(visit.signal, path !== shownPath);
  shownPath = path;
}

export function go(path, query) {
  history.pushState(null, "", address(path, query));
  refresh();
}

/** Puts a choice into the address without drawing the view again. Null takes it out. */
export function remember(key, value) {
  const { path, query } = place();
  if (value === null) query.delete(key);
  else query.set(key, value);
  history.replaceState(null, "", address(path, query));
}

export async function pause(milliseconds) {
  const signal = leaving();
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}
