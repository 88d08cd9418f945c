// Jobs that run again as their dataset grows: which run is shown, and how current it is.

import { get, isPassing, send } from "./api.js";
import { toolbar } from "./choices.js";
import { button, card, h, isAbort, link, note } from "./dom.js";
import { moment } from "./format.js";
import { notices } from "./notices.js";
import { address, pause, place, refresh } from "./route.js";
import { canChange } from "./session.js";

/** What keeps a view on the job's first run, for links to its other views. */
export const runChoice = () => (place().query.has("first") ? { first: 1 } : {});

/** The newest run that succeeded, unless the address asks for the first. */
export async function shownRun(job) {
  const id = job.latest?.job;
  return id && id !== job.id && !runChoice().first ? get(`jobs/${id}`) : job;
}

function followButton(job) {
  const change = () => send("PATCH", `jobs/${job.id}`, { follow: !job.follow }).then(refresh);
  return canChange(job) && button(job.follow ? "Stop following" : "Follow the dataset", change);
}

function keepButton(run) {
  const change = () => send("PATCH", `jobs/${run.id}`, { keep: !run.keep }).then(refresh);
  return run.rerun_of && canChange(run) && button(run.keep ? "Stop keeping" : "Keep this run", change);
}

async function keptRuns(job, run) {
  const { rows } = job.latest ? await get("jobs", { rerun_of: job.id }) : { rows: [] };
  return rows
    .filter(({ id, keep }) => keep && id !== run.id)
    .map(({ id, dataset_version: version }) => link(["jobs", id], `Kept run of version ${version}`));
}

/** Where following begins for a job whose dataset has not grown yet. */
export function followCard(job) {
  if (job.follow || !job.dataset || !canChange(job)) return null;
  const about = `A job that follows runs again when its events or attributes change. Other tools then read its newest result under /v1/jobs/${job.id}/latest/.`;
  return card({ title: "Following", about, actions: followButton(job) });
}

function stateText({ follow, fit, latest }, run, dataset) {
  if (latest?.updating) return "A newer run is on its way.";
  if (latest?.following) return "It runs again when its events or attributes change.";
  const stopped = fit ? "its fit does not follow, or " : "";
  if (follow) return `It runs no more while ${stopped}its data is not shared with its owner.`;
  const grown = dataset?.version > run.dataset_version;
  return grown && `The dataset is now at version ${dataset.version}.`;
}

/** While a job follows, a run may begin at any time. No form is reset under the hand that types. */
export async function refreshOnChange({ id, latest }) {
  if (!latest?.following && !latest?.updating) return;
  const state = (now) => JSON.stringify([now?.job, now?.newer_run_failed]);
  for (let now = latest; ; ) {
    try {
      await pause(now?.updating ? 1000 : 3000);
      if (document.hidden || document.activeElement.closest("form")) continue;
      ({ latest: now } = await get(`jobs/${id}`));
    } catch (error) {
      if (isAbort(error)) return;
      if (isPassing(error)) continue;
      return refresh();
    }
    if (state(now) !== state(latest) || (latest.updating && !now?.updating)) return refresh();
  }
}

/** For a `run` of the job: nothing, unless it follows or its dataset has grown. */
export async function currency(job, run, dataset) {
  const { latest } = job;
  const state = stateText(job, run, dataset);
  if (!state && run.id === job.id) return null;
  refreshOnChange(job);
  const failed = latest?.newer_run_failed;
  const message = `The run for version ${failed?.dataset_version} failed. ${failed?.message}`;
  const isLatest = run.id === (latest?.job ?? run.id);
  const [, , ...view] = place().path;
  const href = address(["jobs", job.id, ...view], isLatest ? { first: 1 } : {});
  const other = !isLatest || (run.id !== job.id && job.status === "succeeded");
  const origin = `Computed ${moment(run.finished_at)} from version ${run.dataset_version} of the data. `;
  return h(
    "section.run",
    { "aria-label": "Version" },
    toolbar(
      note(origin, state),
      other && h("a", { href }, isLatest ? "First run" : "Latest run"),
      await keptRuns(job, run),
      keepButton(run),
      followButton(job),
    ),
    failed && notices([{ code: "newer_run_failed", message }]),
  );
}
