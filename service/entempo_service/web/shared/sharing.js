// Renaming, sharing and deleting a dataset or a job.

import { get, send } from "./api.js";
import { select } from "./choices.js";
import { button, card, h, toast } from "./dom.js";
import { column, count, joined, lines } from "./format.js";
import { form, labelled } from "./forms.js";
import { jobTitle } from "./jobs.js";
import { go, refresh } from "./route.js";
import { canChange, kindTitle } from "./session.js";

const ON_DELETE = { datasets: goesWithDataset, jobs: goesWithJob };
const ON_UNSHARE =
  "Their unfinished jobs on it are cancelled, and they can start no more. They keep finished results and downloads, which may show node names and events.";
const ON_UNSHARE_DATASET = "They also lose your jobs made from it, until you share those again.";
const NAMED_JOBS = 5;
const BORROWED =
  "It comes from a dataset or fit that is not yours, or is deleted. Sharing reaches only those who can read that.";

export const isShared = ({ visibility, shared_with: names }) =>
  visibility === "lab" || names.length > 0;

export function audience(resource) {
  const { mine, owner, visibility, shared_with: names, borrowed } = resource;
  if (!mine) return `Shared by ${owner}`;
  if (!isShared(resource)) return "Private";
  const readers = visibility === "lab" ? "the lab" : count(names.length, "user");
  return `Shared with ${readers}${borrowed ? ", as far as its source is" : ""}`;
}

/** Only what the user changed, applied to how things stand `now`, which another tab may have set. */
function changes(shown, typed, now) {
  const has = (names, name) => names.some((each) => each.toLowerCase() === name.toLowerCase());
  const added = typed.shared_with.filter((name) => !has(shown.shared_with, name));
  const removed = shown.shared_with.filter((name) => !has(typed.shared_with, name));
  const kept = now.shared_with.filter((name) => !removed.includes(name));
  const changed = (key) => (typed[key] === shown[key] ? undefined : typed[key]);
  // The API takes "private" without names to end all shares.
  const named = added.length + removed.length > 0 || changed("visibility") === "private";
  return {
    name: changed("name"),
    visibility: changed("visibility"),
    shared_with: named ? [...kept, ...added] : undefined,
  };
}

function whoLoses(now, { visibility = now.visibility, shared_with: names = now.shared_with }) {
  if (visibility === "lab") return "";
  if (now.visibility === "lab") return "everyone who is not named";
  return joined(now.shared_with.filter((name) => !names.includes(name)));
}

/** A sentence on the jobs that follow this, as far as the user can see them. */
async function stopFollowing(source) {
  const { rows, next } = await get("jobs", { ...source, follow: true });
  const jobs = `${next ? "More than " : ""}${count(rows.length, "job")}`;
  return rows.length ? ` ${jobs} will stop following it.` : "";
}

async function goesWithDataset(dataset) {
  const names = (sort, all) =>
    all.length > 0 && `its ${sort} attributes (${column(all, "name").join(", ")})`;
  const parts = [
    "its file",
    dataset.events && `its ${count(dataset.events, "event")}`,
    dataset.version > 1 && `all ${dataset.version} versions with what was appended`,
    names("node", dataset.attributes),
    names("pair", dataset.pair_attributes),
  ];
  const readers = isShared(dataset) ? ` It is ${audience(dataset).toLowerCase()}, who lose it too.` : "";
  const following = await stopFollowing({ dataset: dataset.id });
  return `This removes ${joined(parts.filter(Boolean))}.${readers}${following} Results stay, but only your own fits of it take new jobs.`;
}

async function goesWithJob(job) {
  const reruns = job.latest ? ", and so do its later runs, also those that you keep" : "";
  const following = job.kind === "fit" ? await stopFollowing({ fit: job.id }) : "";
  return `Its result goes with it${reruns}.${following} Results that built on it stay.`;
}

/** What others can still read once this is deleted. */
async function staysReadable(collection, { id, shared_jobs: shared }) {
  if (!shared) return "";
  const source = collection === "datasets" ? "dataset" : "fit";
  const { rows } = await get("jobs", { [source]: id, mine: true, shared: true, limit: NAMED_JOBS });
  const readers = (job) => (job.visibility === "lab" ? "the lab" : joined(job.shared_with));
  const named = rows.map((job) => `${jobTitle(job)}, by ${readers(job)}`);
  if (shared > rows.length) named.push(`and ${shared - rows.length} more`);
  return ` What you have shared stays readable, and may show the events: ${named.join("; ")}.`;
}

/** `collection` is "datasets" or "jobs". */
export function sharing(collection, resource) {
  if (!canChange(resource)) return null;
  const path = `${collection}/${resource.id}`;
  const name = h("input", { value: resource.name, placeholder: resource.kind && kindTitle(resource.kind) });
  const visibility = select(
    [
      ["private", "Only me and the users named"],
      ["lab", "Everyone in the lab"],
    ],
    resource.visibility,
  );
  const users = h(
    "textarea",
    { rows: 2, placeholder: "One name on each line" },
    resource.shared_with.join("\n"),
  );
  const save = async () => {
    const now = await get(path);
    const typed = {
      name: name.value.trim() || null,
      visibility: visibility.value,
      shared_with: lines(users.value),
    };
    if (collection === "datasets" && !typed.name) throw new Error("A dataset needs a name.");
    const body = changes(resource, typed, now);
    if (Object.values(body).every((value) => value === undefined))
      return toast("Nothing has changed.");
    const losers = whoLoses(now, body);
    const own = collection === "datasets" && now.shared_jobs ? `${ON_UNSHARE_DATASET} ` : "";
    if (losers && !confirm(`Stop sharing this with ${losers}? ${own}${ON_UNSHARE}`)) return;
    const { unshared } = await send("PATCH", path, body);
    toast(`Saved. ${unshared?.message ?? ""}`);
    refresh();
  };
  const remove = async () => {
    const now = await get(path);
    const [needing, open] = [now.needed_by, await staysReadable(collection, now)];
    const ending = needing ? `This ends ${count(needing, "running or queued job")} on it. ` : "";
    const [title, going] = [now.name ?? jobTitle(now), await ON_DELETE[collection](now)];
    if (!confirm(`Delete "${title}" for good? ${ending}${going}${open}`)) return;
    await send("DELETE", path);
    go([collection]);
  };
  const fields = h(
    "div.fields",
    labelled("Name", name),
    labelled("Who can read it", visibility),
    labelled("Named users", users),
  );
  return card(
    {
      title: "Name and sharing",
      about: resource.borrowed && BORROWED,
      actions: button("Delete", remove, { tone: "danger" }),
    },
    form(fields, "Save", save, "plain"),
  );
}
