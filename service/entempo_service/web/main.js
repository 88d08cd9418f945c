// Signs in, and shows the view that the address names.

import { fill, h, isAbort, link, problem } from "./shared/dom.js";
import { onVisit, place } from "./shared/route.js";
import { followLink, forget, resume, session } from "./shared/session.js";
import { account } from "./views/account.js";
import { admin } from "./views/admin.js";
import { dataset } from "./views/dataset.js";
import { datasets } from "./views/datasets.js";
import { job } from "./views/job.js";
import { jobs } from "./views/jobs.js";
import { method } from "./views/method.js";
import { signInPage } from "./views/sign-in.js";
import { guestNotice, resetWarning } from "./views/tokens.js";

const PAGES = {
  datasets: (id, view) => (id ? dataset(id, view) : datasets()),
  jobs: (id, view) => (id ? job(id, view) : jobs()),
  method,
  admin,
  account,
};

const main = document.querySelector("main");
const menu = document.querySelector("header nav");

/** The token of a sign-in link, which leaves the address and the history at once. */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", "#/");
  return token;
}

async function page() {
  const linked = takeToken();
  try {
    await (linked ? followLink(linked) : resume());
    if (!session.user) return signInPage();
    const [name = "datasets", ...rest] = place().path;
    if (!Object.hasOwn(PAGES, name)) throw new Error("There is no page at this address.");
    return await PAGES[name](...rest);
  } catch (error) {
    if (error.status !== 401) throw error;
    // A bad link must not cost the user the token that they had.
    if (!linked) forget();
    return signInPage(error);
  }
}

function showMenu() {
  const { user } = session;
  const names = { datasets: "Datasets", jobs: "Jobs", method: "Method" };
  const items = user ? { ...names, ...(user.admin && { admin: "Admin" }), account: "Account" } : {};
  const [current = "datasets"] = place().path;
  const item = ([name, text]) => link([name], text, { "aria-current": name === current && "page" });
  fill(menu, Object.entries(items).map(item));
}

function failedPage(error) {
  return [h("h1", "This page cannot be shown"), problem(error), h("p", link([], "Go to datasets"))];
}

onVisit(async (signal, moved) => {
  main.ariaBusy = "true";
  const content = await page().catch((error) => (isAbort(error) ? null : failedPage(error)));
  if (signal.aborted) return;
  const fromTabs = document.activeElement.closest(".tabs");
  showMenu();
  fill(main, guestNotice(), resetWarning(), content);
  main.ariaBusy = "false";
  const tab = main.querySelector(".tabs [aria-current]");
  const titles = [tab, main.querySelector("h1")].filter(Boolean).map((node) => node.textContent);
  document.title = [...titles, "Entempo"].join(" · ");
  if (tab)
    tab.parentNode.scrollLeft = tab.offsetLeft - (tab.parentNode.clientWidth - tab.clientWidth) / 2;
  if (moved) scrollTo(0, 0);
  const focused = main.querySelector("[autofocus]") ?? (fromTabs && tab) ?? main;
  if (moved || document.activeElement === document.body) focused.focus({ preventScroll: true });
});
