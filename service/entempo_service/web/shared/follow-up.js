// A view of a fit that needs another job: it offers to run one, follows it, and shows the result.

import { get, getIfThere } from "./api.js";
import { select, toolbar } from "./choices.js";
import { card, disclosure, h, link, note } from "./dom.js";
import { refreshOnceUpdated, shownRun } from "./following.js";
import { moment } from "./format.js";
import { askedOf, fitContext, jobForm } from "./job-form.js";
import { isUnfinished, jobState, settingsText, subsetText } from "./jobs.js";
import { notices } from "./notices.js";
import { loadResult } from "./result.js";
import { go, place, remember } from "./route.js";
import { canWrite, kindTitle, takesFit } from "./session.js";
import { isZoom } from "./zoom.js";

const GONE = "The run in this link is deleted, or it is not shared with you.";
const NO_DATASET = "A new run needs the dataset, which is deleted or not shared with you.";

function runName(job, clock) {
  const { name, created_at: at, status, mine, owner } = job;
  return [
    name,
    moment(at),
    settingsText(job, clock),
    ["failed", "cancelled"].includes(status) && status,
    !mine && owner,
  ]
    .filter(Boolean)
    .join(" · ");
}

const filters = ({ params }) =>
  JSON.stringify(Object.entries(params.subset ?? {}).filter(([, v]) => v !== null && v !== false));

/** Once a dataset is deleted, only the results say which file they came from. */
async function runsOnTheSameFile(fit, kind) {
  const origin = ({ provenance }) =>
    JSON.stringify([provenance.data_sha256, provenance.read_options]);
  const { rows } = await get("jobs", { kind, status: "succeeded" });
  const orphans = await Promise.all(rows.filter((job) => !job.dataset).map(loadResult));
  return orphans.filter((result) => origin(result) === origin(fit)).map(({ job }) => job);
}

async function runsOn(fit, kind, on) {
  if (!on.fit && !on.dataset) return runsOnTheSameFile(fit, kind);
  const { rows } = await get("jobs", { kind, ...on });
  // An old run may lie beyond the list's first page.
  const linked = place().query.get("run");
  if (!/^\w+$/.test(linked ?? "") || rows.some(({ id }) => id === linked)) return rows;
  const job = await getIfThere(`jobs/${linked}`);
  const belongs = job?.kind === kind && Object.entries(on).every(([key, id]) => job[key] === id);
  return belongs ? [...rows, job] : rows;
}

/** `invitation` is the {title, about} shown until a job of this kind has been run. */
export async function followUp(fit, dataset, kind, invitation, show) {
  const onFit = takesFit(kind);
  const on = onFit ? { fit: fit.job.id } : { dataset: fit.job.dataset };
  const all = await runsOn(fit, kind, onFit ? { fit: fit.first.id } : on);
  const matches = (job) => onFit || filters(job) === filters(fit.job);

  // Views of one kind of job share the run that was last chosen in any of them.
  const memory = `entempo.run.${fit.job.id}.${kind}`;
  const linked = place().query.get("run");
  const job = linked
    ? all.find(({ id }) => id === linked)
    : (all.find(({ id }) => id === sessionStorage.getItem(memory)) ?? all.find(matches));
  const runs = all.filter((run) => matches(run) || run === job);
  const open = (run) => {
    const kept = [...place().query].filter(([key]) => !isZoom(key));
    go(place().path, { ...Object.fromEntries(kept), run });
  };
  const formFrom = (initial) =>
    onFit || dataset
      ? jobForm(kind, on, { context: fitContext(fit, dataset), initial }, ({ id }) => open(id))
      : note(NO_DATASET);
  const options = runs.map((run) => [run.id, runName(run, fit.clock)]);
  const onchange = ({ target }) => open(target.value);
  const chooser = h(
    "label.inline",
    h("span", kindTitle(kind)),
    select(job ? options : [["", "Choose a run"], ...options], job?.id, { onchange }),
  );
  if (!job) {
    const { subset, blocks } = fit.job.params;
    return [
      linked && h("p.problem", { role: "alert" }, GONE),
      runs.length > 0 && toolbar(chooser),
      h("div.invitation", card(invitation, formFrom(onFit ? {} : { subset, blocks }))),
    ];
  }

  remember("run", job.id);
  if (matches(job)) sessionStorage.setItem(memory, job.id);
  const again = canWrite() && disclosure("Run with other settings", formFrom(askedOf(job)));
  if (again) again.open = job.status !== "succeeded" && !isUnfinished(job);
  const details = link(["jobs", job.id, "details"], "Details and sharing");
  const run = await shownRun(job);
  const bar = [
    h("section.run", toolbar(chooser, details), again),
    !matches(job) && otherEvents(job, fit),
    otherVersion(job, run, fit),
  ];
  if (run.status === "succeeded" && job.latest?.updating) refreshOnceUpdated(job);
  return run.status === "succeeded"
    ? [bar, await show(await loadResult(run))]
    : [jobState(job), bar];
}

function otherVersion({ latest }, { dataset_version: version }, fit) {
  if (version === fit.job.dataset_version) return null;
  const why = latest?.updating ? "A newer run is on its way." : latest?.newer_run_failed?.message;
  const message = `This run is on version ${version} of the data, and the fit on version ${fit.job.dataset_version}. ${why ?? ""}`;
  return notices([{ code: "other_version", message }]);
}

function otherEvents(job, fit) {
  const [own, fitted] = [job, fit.job].map(({ params }) => subsetText(params.subset, fit.clock));
  const message = `This run is on other events than the fit. The run: ${own}. The fit: ${fitted}.`;
  return notices([{ code: "other_subset", message }]);
}
