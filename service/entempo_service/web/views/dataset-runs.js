// The jobs on a dataset, and a form for each kind that needs no fit.

import { card, disclosure, h, link, note } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { askedOf, datasetContext, jobForm } from "../shared/job-form.js";
import { settingsText, statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { go } from "../shared/route.js";
import { kindNamed, kindTitle, needsFit, session } from "../shared/session.js";
import { audience } from "../shared/sharing.js";

export async function datasetRuns(dataset, clock) {
  const on = { dataset: dataset.id };
  const name = (job) => job.name ?? `${kindTitle(job.kind)} of ${moment(job.created_at)}`;
  const shown = [
    { title: "Job", show: (job) => link(["jobs", job.id], name(job)) },
    { title: "Status", show: statusBadge },
    { title: "Settings", show: (job) => settingsText(job, clock) },
    { title: "Sharing", show: audience },
  ];
  const [fits, others] = await Promise.all([
    list("jobs", { ...on, kind: "fit" }, shown),
    list("jobs", on, shown, null, (job) => job.kind !== "fit" && !job.fit),
  ]);

  const formOf = (kind) => {
    const last = [...fits.rows, ...others.rows].find((job) => job.mine && job.kind === kind);
    const initial = last?.status === "failed" ? askedOf(last) : undefined;
    const context = datasetContext(dataset, clock);
    return jobForm(kind, on, { context, initial }, (job) => go(["jobs", job.id]));
  };
  const folded = ({ name: kind, description }) => {
    const node = disclosure(kindTitle(kind), note(description));
    node.addEventListener("toggle", () => node.append(formOf(kind)), { once: true });
    return node;
  };
  const kinds = session.catalog.kinds.filter(({ name }) => name !== "fit" && !needsFit(name));
  return {
    earlier: [onceFilled("Fits", fits), onceFilled("Other results", others)],
    newFit: card({ title: "New fit", about: kindNamed("fit").description }, formOf("fit")),
    otherAnalyses: card(
      { title: "Other analyses", about: "These need no fit." },
      h("div.rows", kinds.map(folded)),
    ),
  };
}

function onceFilled(title, jobs) {
  const node = card({ title }, jobs);
  const update = () => (node.hidden = !jobs.rows.length);
  jobs.addEventListener("update", update);
  update();
  return node;
}
