// One job, with a tab for each view of its result. A fit also has those of the jobs built on it.

import { get, getIfThere } from "../shared/api.js";
import { Clock } from "../shared/clock.js";
import { card, h, heading, link, problem } from "../shared/dom.js";
import { followUp } from "../shared/follow-up.js";
import { currency, runChoice, shownRun } from "../shared/following.js";
import { capital, moment } from "../shared/format.js";
import { askedOf, datasetContext, fitContext, jobForm } from "../shared/job-form.js";
import { isUnfinished, jobState, jobTitle } from "../shared/jobs.js";
import { ATTRIBUTE_CHANGED, notices } from "../shared/notices.js";
import { loadResult } from "../shared/result.js";
import { address, go } from "../shared/route.js";
import { kindTitle } from "../shared/session.js";
import { audience, sharing } from "../shared/sharing.js";
import { animation } from "./animation.js";
import { details } from "./details.js";
import { diagnostics } from "./diagnostics.js";
import { effects } from "./effects.js";
import { fitting } from "./fitting.js";
import { models } from "./models.js";
import { motifs } from "./motifs.js";
import { overview } from "./overview.js";
import { predict } from "./predict.js";
import { raster } from "./raster.js";
import { recommend } from "./recommend.js";
import { shuffle } from "./shuffle.js";
import { simulate } from "./simulate.js";
import { ties } from "./ties.js";
import { unusual } from "./unusual.js";

// `invitation` is what a fit shows until a job of the view's kind has been run.
const VIEWS = {
  overview: { kind: "fit", show: overview },
  fitting: { kind: "fit", show: fitting },
  models: { kind: "fit", show: models },
  diagnostics: { kind: "fit", show: diagnostics },
  motifs: {
    kind: "motifs",
    show: motifs,
    invitation: {
      title: "Which patterns does chance not explain?",
      about:
        "Count replies, repeats and chains in the data, and compare them with shuffles of the same events and with simulations of a model.",
    },
  },
  raster: {
    kind: "replay",
    show: raster,
    invitation: {
      title: "Who is active, and when?",
      about:
        "See the events of each node or block through time, beside one simulation of a model. The same job makes the animation.",
    },
  },
  animation: {
    kind: "replay",
    show: animation,
    invitation: {
      title: "Watch the network",
      about:
        "Play the events on a map of the busiest nodes, beside a model and its null. The same job makes the raster.",
    },
  },
  ties: {
    kind: "reconstruct",
    show: ties,
    invitation: {
      title: "Which pairs are really tied?",
      about:
        "Some pairs meet by chance. Estimate the probability of a lasting tie for every pair, from the events and, if you have one, a survey.",
    },
  },
  effects: {
    kind: "effects",
    show: effects,
    invitation: {
      title: "Why did this pair interact?",
      about:
        "Weigh repetition, replies, shared partners and your own attributes against each other, in a relational event model.",
    },
  },
  recommend: {
    kind: "recommend",
    show: recommend,
    invitation: {
      title: "Whom will each node turn to next?",
      about:
        "Rank every node's likeliest next partners, those it never met too, and test the ranking on the latest events.",
    },
  },
  predict: {
    kind: "predict",
    show: predict,
    invitation: {
      title: "Who will interact next?",
      about:
        "Forecast how many events will come, when and between whom, and see how such forecasts fared on the data's own past.",
    },
  },
  unusual: {
    kind: "unusual",
    show: unusual,
    invitation: {
      title: "What was unusual?",
      about:
        "Find the periods, and the nodes in them, that departed from what their own past predicted.",
    },
  },
  simulate: {
    kind: "simulate",
    show: simulate,
    invitation: {
      title: "Draw synthetic events",
      about: "Simulate a model over its training window or as a forecast, and download the events.",
    },
  },
  shuffle: {
    kind: "shuffle",
    show: shuffle,
    invitation: {
      title: "Shuffle the events",
      about:
        "Rearrange the data at random while keeping chosen features, see what else is kept, and download the events.",
    },
  },
};

export async function job(id, wanted) {
  const asked = await get(`jobs/${id}`);
  const first = asked.rerun_of ? await get(`jobs/${asked.rerun_of}`) : asked;
  const found = await shownRun(asked);
  const dataset = found.dataset && (await getIfThere(`datasets/${found.dataset}`));
  const top = jobHeading(first, dataset);
  if (isUnfinished(found)) return [top, jobState(found)];
  if (found.status !== "succeeded")
    return [top, jobState(found), await anotherTry(found, dataset), sharing("jobs", first)];

  const own = Object.keys(VIEWS).filter(
    (name) => found.kind === "fit" || VIEWS[name].kind === found.kind,
  );
  const names = [...own, "details"];
  const current = names.includes(wanted) ? wanted : names[0];
  const tab = (name) => {
    const href = address(["jobs", id, name], runChoice());
    return h("a", { href, "aria-current": name === current && "page" }, capital(name));
  };
  const result = { ...(await loadResult(found)), first };
  const content = await view(current, result, dataset).catch(problem);
  const tabs = h("nav.tabs", { "aria-label": "Views" }, names.map(tab));
  const changed = notices(result.notices.filter(({ code }) => code === ATTRIBUTE_CHANGED));
  return [top, await currency(first, found, dataset), changed, tabs, content];
}

async function view(name, result, dataset) {
  if (name === "details") return details(result);
  const { kind, show, invitation } = VIEWS[name];
  return kind === result.job.kind
    ? show(result, dataset)
    : followUp(result, dataset, kind, invitation, show);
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
  return heading(name, [kindTitle(job.kind), moment(job.created_at), audience(job)], above);
}
