// Every job that the user can read.

import { get } from "../shared/api.js";
import { menu, named, toolbar } from "../shared/choices.js";
import { Clock } from "../shared/clock.js";
import { card, h, heading, link, live } from "../shared/dom.js";
import { MISSING, capital, distinct, moment } from "../shared/format.js";
import { jobTitle, settingsText, statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { kindTitle, session } from "../shared/session.js";
import { audience } from "../shared/sharing.js";

const ALL = ["", "All"];
const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];

/** `datasets` gains those of the rows, with null for one that the user cannot read. */
async function columnsFor(rows, datasets) {
  const unknown = distinct(rows, "dataset").filter((id) => id && !datasets.has(id));
  if (unknown.length) {
    const readable = new Map();
    let cursor;
    do {
      const page = await get("datasets", { limit: session.catalog.limits.max_list_rows, cursor });
      for (const dataset of page.rows) readable.set(dataset.id, dataset);
      cursor = page.next;
    } while (cursor && unknown.some((id) => !readable.has(id)));
    for (const id of unknown) datasets.set(id, readable.get(id) ?? null);
  }
  const described = (job) => [
    link(["jobs", job.id], jobTitle(job)),
    h("small", settingsText(job, Clock.ofDataset(datasets.get(job.dataset)))),
  ];
  const source = (id, { made_from: name }) =>
    datasets.get(id)
      ? link(["datasets", id], name)
      : [name ?? MISSING, h("small", id ? "Not shared with you" : "Deleted")];
  return [
    { title: "Job", show: described },
    { title: "Status", show: statusBadge },
    { key: "dataset", show: source },
    { title: "Sharing", show: audience },
    { key: "created_at", title: "Submitted", show: moment },
  ];
}

export async function jobs() {
  const datasets = new Map();
  const kind = menu("Kind", "kind", [
    ALL,
    ...named(
      session.catalog.kinds.map(({ name }) => name),
      kindTitle,
    ),
  ]);
  const status = menu("Status", "status", [ALL, ...named(STATUSES, capital)]);
  const found = await live([kind, status], () => {
    const query = { kind: kind.value || null, status: status.value || null };
    const empty =
      query.kind || query.status
        ? "No job matches."
        : "There are no jobs yet. Open a dataset to start one.";
    return list("jobs", query, (rows) => columnsFor(rows, datasets), empty);
  });
  return [
    heading("Jobs", ["Newest first."]),
    card({ title: "Yours and those shared with you" }, toolbar(kind, status), found),
  ];
}
