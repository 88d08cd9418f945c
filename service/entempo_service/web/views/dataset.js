// One dataset: how it was read, what can be run on it, and what has been.

import { get } from "../shared/api.js";
import { Clock } from "../shared/clock.js";
import { card, columns, figures, h, heading, link } from "../shared/dom.js";
import { bytes, moment, networkKind, number } from "../shared/format.js";
import { progress } from "../shared/jobs.js";
import { notices } from "../shared/notices.js";
import { audience, sharing } from "../shared/sharing.js";
import { append, versions } from "./append.js";
import { attributes } from "./attributes.js";
import { datasetRuns } from "./dataset-runs.js";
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

async function ready(dataset) {
  const clock = Clock.ofDataset(dataset);
  const [runs, history] = await Promise.all([datasetRuns(dataset, clock), versions(dataset)]);
  return [
    figures({
      Events: number(dataset.events),
      Nodes: number(dataset.nodes),
      Pairs: number(dataset.pairs),
      Span: clock.duration(dataset.span),
      Version: dataset.version > 1 && number(dataset.version),
      Network: networkKind(dataset),
    }),
    notices(dataset.notices),
    runs.earlier,
    columns(reading(dataset, clock), runs.newFit),
    columns(attributes(dataset), h("div", runs.otherAnalyses, append(dataset), history)),
  ];
}
