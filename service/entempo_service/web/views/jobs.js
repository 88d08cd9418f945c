// Every job that the user can read.

import { get } from "../shared/api.js";
import { menu, named, toolbar } from "../shared/choices.js";
import { Clock } from "../shared/clock.js";
import { card, h, heading, link, live } from "../shared/dom.js";
import { MISSING, capital, moment } from "../shared/format.js";
import { kindTitle } from "../shared/job-kinds.js";
import { jobTitle, settingsText, statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { session } from "../shared/session.js";

const ALL = ["", "All"];
const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];

export async function jobs() {
  const { rows } = await get("datasets", { limit: session.catalog.limits.max_list_rows });
  const datasets = new Map(rows.map((dataset) => [dataset.id, dataset]));
  const dataset = {
    key: "dataset",
    show: (id) => (datasets.has(id) ? link(["datasets", id], datasets.get(id).name) : MISSING),
  };
  const described = (job) => [
    link(["jobs", job.id], jobTitle(job)),
    h("small", settingsText(job, new Clock(datasets.get(job.dataset)?.reading?.time_unit))),
  ];
  const columns = [
    { title: "Job", show: described },
    { title: "Status", show: statusBadge },
    dataset,
    { key: "owner" },
    { key: "created_at", title: "Submitted", show: moment },
  ];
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
    return list("jobs", query, columns, empty);
  });
  return [
    heading("Jobs", ["Newest first."]),
    card({ title: "Yours and those shared with you" }, toolbar(kind, status), found),
  ];
}
