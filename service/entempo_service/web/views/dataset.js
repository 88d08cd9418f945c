// One dataset, the home of a study: its questions first, and its runs, data and sharing beside them.

import { get } from "../shared/api.js";
import { Clock } from "../shared/clock.js";
import { card, columns, figures, h, heading, link, note } from "../shared/dom.js";
import { bytes, joined, moment, networkKind, number } from "../shared/format.js";
import { progress, readingText, settingsText, statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { notices } from "../shared/notices.js";
import { canChange, kindTitle } from "../shared/session.js";
import { audience, sharing } from "../shared/sharing.js";
import { append, versions } from "./append.js";
import { attributes } from "./attributes.js";
import { questions } from "./dataset-questions.js";
import { failedReading, reading } from "./reading.js";

const VIEWS = {
  questions: { title: "Questions", show: study },
  runs: { title: "All runs", show: runs },
  data: { title: "Data", show: data },
  sharing: { title: "Sharing", show: (dataset) => sharing("datasets", dataset), when: canChange },
};

export async function dataset(id, wanted) {
  const found = await get(`datasets/${id}`);
  const facts = [
    audience(found),
    bytes(found.bytes),
    `Added ${moment(found.created_at)}`,
    readingText(found),
  ];
  const top = heading(found.name, facts, link(["datasets"], "← Datasets"));
  if (found.status === "ready") return [top, await ready(found, wanted)];
  const state =
    found.status === "failed"
      ? failedReading(found)
      : card({ title: "Reading the file" }, progress(`datasets/${id}`, found));
  return [top, state, sharing("datasets", found)];
}

async function ready(dataset, wanted) {
  const clock = Clock.ofDataset(dataset);
  const names = Object.keys(VIEWS).filter((name) => VIEWS[name].when?.(dataset) ?? true);
  const current = names.includes(wanted) ? wanted : names[0];
  const tab = (name) =>
    link(["datasets", dataset.id, name], VIEWS[name].title, {
      "aria-current": name === current && "page",
    });
  return [
    figures({
      Events: number(dataset.events),
      Nodes: number(dataset.nodes),
      Pairs: number(dataset.pairs),
      Span: clock.duration(dataset.span),
      Version: dataset.version > 1 && number(dataset.version),
      Network: networkKind(dataset),
    }),
    h("nav.tabs", { "aria-label": "Views" }, names.map(tab)),
    await VIEWS[current].show(dataset, clock),
  ];
}

/** Every answer rests on the reading, so its gist and its notices come before them. */
async function study(dataset, clock) {
  const { columns: found, start, end } = dataset.reading;
  const roles = ["source", "target", "time"]
    .filter((role) => found[role])
    .map((role) => {
      const { name, number: place } = found[role];
      return `${name ? `“${name}”` : `column ${place}`} as the ${role}`;
    });
  const gist = note(
    `Read with ${joined(roles)}. The times run from ${clock.range(start, end)}`,
    dataset.reading.time_unit ? ". " : ", in a unit that the file does not state. ",
    link(["datasets", dataset.id, "data"], "Check or correct the reading"),
  );
  const { report, cards } = await questions(dataset, clock);
  return [h("div.gist", gist, report), notices(dataset.notices), cards];
}

async function runs(dataset, clock) {
  const name = (job) => [
    link(["jobs", job.id], job.name ?? kindTitle(job.kind)),
    h("small", settingsText(job, clock)),
  ];
  const shown = [
    { title: "Job", show: name },
    { title: "Status", show: statusBadge },
    dataset.version > 1 && { title: "Version", show: (job) => number(job.dataset_version) },
    { title: "Sharing", show: audience },
    { key: "created_at", title: "Submitted", show: moment },
  ].filter(Boolean);
  const empty = "Nothing has been run on this dataset yet. Start under Questions.";
  return card({ title: "All runs" }, await list("jobs", { dataset: dataset.id }, shown, empty));
}

async function data(dataset, clock) {
  return [
    notices(dataset.notices),
    reading(dataset, clock),
    columns(attributes(dataset), h("div", append(dataset), await versions(dataset))),
  ];
}
