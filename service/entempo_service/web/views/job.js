// One job, with a tab for each view of its result. A fit also has those of the jobs built on it.

import { get, getIfThere } from "../shared/api.js";
import { Clock } from "../shared/clock.js";
import { card, h, heading, link, problem } from "../shared/dom.js";
import { followUp } from "../shared/follow-up.js";
import { currency, runChoice, shownRun } from "../shared/following.js";
import { capital, moment } from "../shared/format.js";
import { askedOf, datasetContext, fitContext, jobForm } from "../shared/job-form.js";
import { isUnfinished, jobState, jobTitle, subsetText } from "../shared/jobs.js";
import { ATTRIBUTE_CHANGED, notices } from "../shared/notices.js";
import { loadResult } from "../shared/result.js";
import { address, go, place, refresh } from "../shared/route.js";
import { kindNamed, kindTitle, session, takesFit } from "../shared/session.js";
import { audience, sharing } from "../shared/sharing.js";
import { details } from "./details.js";
import { resultView } from "./result.js";

// Where the tabs of older links have gone.
const MOVED = { fitting: "diagnostics", raster: "replay", animation: "replay", ties: "reconstruct" };

export async function job(id, linked) {
  const wanted = Object.hasOwn(MOVED, linked) ? MOVED[linked] : linked;
  const asked = await get(`jobs/${id}`);
  const first = asked.rerun_of ? await get(`jobs/${asked.rerun_of}`) : asked;
  const found = await shownRun(asked);
  const dataset = found.dataset && (await getIfThere(`datasets/${found.dataset}`));
  const top = jobHeading(first, dataset);
  if (isUnfinished(found)) return [top, jobState(found)];
  if (found.status !== "succeeded")
    return [top, jobState(found), await anotherTry(found, dataset), sharing("jobs", first)];

  const isFit = found.kind === "fit";
  if (isFit && kindNamed(wanted) && !takesFit(wanted) && leadOn(kindNamed(wanted), dataset))
    return null;
  const result = { ...(await loadResult(found)), first };
  const own = (await result.outline()).views.map(({ name }) => name);
  const built = session.catalog.kinds.map(({ name }) => name).filter((n) => isFit && takesFit(n));
  const names = [...own, ...built, "details"];
  const current = names.includes(wanted) ? wanted : names[0];
  const tab = (name) => {
    const href = address(["jobs", id, name], runChoice());
    return h("a", { href, "aria-current": name === current && "page" }, capital(name));
  };
  const content = await view(current, own, result, dataset).catch(problem);
  const tabs = h("nav.tabs", { "aria-label": "Views" }, names.map(tab));
  const changed = notices(result.notices.filter(({ code }) => code === ATTRIBUTE_CHANGED));
  return [top, await currency(first, found, dataset), changed, tabs, content];
}

async function view(name, own, result, dataset) {
  if (name === "details") return details(result);
  if (own.includes(name)) return resultView(result, name);
  const { asks, description } = kindNamed(name);
  return followUp(result, dataset, name, { title: asks, about: description }, resultView);
}

/** A fit once had a tab for every analysis. Such a link leads to its run, or to its question. */
function leadOn({ name, question }, dataset) {
  const { run, ...choices } = Object.fromEntries(place().query);
  const isRun = /^\w+$/.test(run ?? "");
  if (!isRun && !dataset) return false;
  const to = isRun ? [["jobs", run], choices] : [["datasets", dataset.id], { [question]: name }];
  history.replaceState(null, "", address(...to));
  refresh();
  return true;
}

/** The form of a job that has no result, as it was filled in. */
async function anotherTry(job, dataset) {
  const fit = job.fit && (await getIfThere(`jobs/${job.fit}`));
  if (!fit && (job.params.fit || !dataset)) return null;
  const [on, context] = fit
    ? [{ fit: fit.id }, fitContext(await loadResult(fit), dataset)]
    : [{ dataset: dataset.id }, datasetContext(dataset, Clock.ofDataset(dataset))];
  const form = jobForm(job.kind, on, { context, initial: askedOf(job) }, ({ id }) =>
    go(["jobs", id]),
  );
  return card({ title: "Try again" }, form);
}

function jobHeading(job, dataset) {
  const above = [
    dataset ? link(["datasets", dataset.id], "← Dataset") : link(["jobs"], "← Jobs"),
    job.fit && [" · ", link(["jobs", job.fit], "Its fit")],
  ];
  const name = job.name ?? job.made_from ?? jobTitle(job);
  const { subset } = askedOf(job);
  const part = subset && dataset && subsetText(job.params.subset, Clock.ofDataset(dataset));
  const facts = [kindTitle(job.kind), moment(job.created_at), part || null, audience(job)];
  return heading(name, facts, above);
}
