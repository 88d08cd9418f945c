// One dataset: how it was read, what can be run on it, and what has been.

import { get } from "../shared/api.js";
import { Clock } from "../shared/clock.js";
import { card, columns, figures, heading, link } from "../shared/dom.js";
import { bytes, moment, number } from "../shared/format.js";
import { askedOf, datasetContext, jobForm } from "../shared/job-form.js";
import { kindTitle } from "../shared/job-kinds.js";
import { progress, settingsText, statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { notices } from "../shared/notices.js";
import { go } from "../shared/route.js";
import { kindNamed } from "../shared/session.js";
import { audience, sharing } from "../shared/sharing.js";
import { attributes } from "./attributes.js";
import { failedReading, reading } from "./reading.js";

const STATES = {
  reading: (dataset) =>
    card({ title: "Reading the file" }, progress(`datasets/${dataset.id}`, dataset)),
  failed: failedReading,
  ready,
};

export async function dataset(id) {
  const found = await get(`datasets/${id}`);
  const facts = [audience(found), bytes(found.bytes), `Added ${moment(found.created_at)}`];
  return [
    heading(found.name, facts, link(["datasets"], "← Datasets")),
    await STATES[found.status](found),
    sharing("datasets", found),
  ];
}

/** The cards of one kind of job: the `earlier` ones, once there are any, and the `starter`. */
async function cardsOf(kind, [listTitle, formTitle], dataset, clock) {
  const name = (job) => job.name ?? `${kindTitle(kind)} of ${moment(job.created_at)}`;
  const shown = [
    { title: "Job", show: (job) => link(["jobs", job.id], name(job)) },
    { title: "Status", show: statusBadge },
    { title: "Settings", show: (job) => settingsText(job, clock) },
    { key: "owner" },
  ];
  const jobs = await list("jobs", { dataset: dataset.id, kind }, shown);
  const earlier = card({ title: listTitle }, jobs);
  const showIfAny = () => (earlier.hidden = !jobs.rows.length);
  jobs.addEventListener("update", showIfAny);
  showIfAny();

  const last = jobs.rows.find((job) => job.mine);
  const initial = last?.status === "failed" ? askedOf(last) : undefined;
  const context = datasetContext(dataset, clock);
  const starter = card(
    { title: formTitle, about: kindNamed(kind).description },
    jobForm(kind, { dataset: dataset.id }, { context, initial }, (job) => go(["jobs", job.id])),
  );
  return { earlier, starter };
}

async function ready(dataset) {
  const clock = new Clock(dataset.reading.time_unit);
  const [fits, reconstructions] = await Promise.all([
    cardsOf("fit", ["Fits", "New fit"], dataset, clock),
    cardsOf("reconstruct", ["Reconstructions", "New reconstruction"], dataset, clock),
  ]);
  return [
    figures({
      Events: number(dataset.events),
      Nodes: number(dataset.nodes),
      Pairs: number(dataset.pairs),
      Span: clock.duration(dataset.span),
      Direction: dataset.directed ? "Directed" : "Undirected",
    }),
    notices(dataset.notices),
    fits.earlier,
    reconstructions.earlier,
    columns(reading(dataset, clock), fits.starter),
    columns(attributes(dataset), reconstructions.starter),
  ];
}
