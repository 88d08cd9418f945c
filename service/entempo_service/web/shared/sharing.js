// Renaming, sharing and deleting a dataset or a job.

import { get, send } from "./api.js";
import { select } from "./choices.js";
import { button, card, h, toast } from "./dom.js";
import { count, joined, lines } from "./format.js";
import { form, labelled } from "./forms.js";
import { jobTitle } from "./jobs.js";
import { go, refresh } from "./route.js";
import { canChange } from "./session.js";

const ON_DELETE = {
  datasets: "Results stay, but only your own fits of it take new jobs.",
  jobs: "Its result goes with it. Results that built on it stay.",
};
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
  const changed = (key) => (typed[key] && typed[key] !== shown[key] ? typed[key] : undefined);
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
  const name = h("input", { value: resource.name });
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
      name: name.value.trim(),
      visibility: visibility.value,
      shared_with: lines(users.value),
    };
    const body = changes(resource, typed, now);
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
    if (!confirm(`Delete this for good? ${ending}${ON_DELETE[collection]}${open}`)) return;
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
