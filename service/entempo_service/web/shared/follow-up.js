// A view of a fit that needs another job: it offers to run one, follows it, and shows the result.

import { get, getIfThere } from "./api.js";
import { select, toolbar } from "./choices.js";
import { card, disclosure, h, link } from "./dom.js";
import { refreshOnChange, shownRun } from "./following.js";
import { moment } from "./format.js";
import { askedOf, fitContext, jobForm } from "./job-form.js";
import { isUnfinished, jobState, settingsText } from "./jobs.js";
import { notices } from "./notices.js";
import { loadResult } from "./result.js";
import { go, place, remember } from "./route.js";
import { canWrite, kindTitle } from "./session.js";
import { isZoom } from "./zoom.js";

const GONE = "The run in this link is deleted, or it is not shared with you.";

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

async function runsOn(kind, on) {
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
  const runs = await runsOn(kind, { fit: fit.first.id });

  // A view returns to the run that was last chosen in it.
  const memory = `entempo.run.${fit.job.id}.${kind}`;
  const linked = place().query.get("run");
  const withId = (wanted) => runs.find(({ id }) => id === wanted);
  const job = linked ? withId(linked) : (withId(sessionStorage.getItem(memory)) ?? runs[0]);
  const open = (run) => {
    const kept = [...place().query].filter(([key]) => !isZoom(key));
    go(place().path, { ...Object.fromEntries(kept), run });
  };
  const [on, context] = [{ fit: fit.job.id }, fitContext(fit, dataset)];
  const formFrom = (initial) => jobForm(kind, on, { context, initial }, ({ id }) => open(id));
  const options = runs.map((run) => [run.id, runName(run, fit.clock)]);
  const onchange = ({ target }) => open(target.value);
  const chooser = h(
    "label.inline",
    h("span", kindTitle(kind)),
    select(job ? options : [["", "Choose a run"], ...options], job?.id, { onchange }),
  );
  if (!job) {
    return [
      linked && h("p.problem", { role: "alert" }, GONE),
      runs.length > 0 && toolbar(chooser),
      h("div.invitation", card(invitation, formFrom({}))),
    ];
  }

  remember("run", job.id);
  sessionStorage.setItem(memory, job.id);
  const again = canWrite() && disclosure("Run with other settings", formFrom(askedOf(job)));
  if (again) again.open = job.status !== "succeeded" && !isUnfinished(job);
  const details = link(["jobs", job.id, "details"], "Details and sharing");
  const run = await shownRun(job);
  const bar = [
    h("section.run", toolbar(chooser, details), again),
    otherVersion(job, run, fit),
  ];
  if (run.status === "succeeded") refreshOnChange(job);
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
