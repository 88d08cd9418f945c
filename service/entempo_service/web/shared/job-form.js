// The form that starts a job.

import { send } from "./api.js";
import { h, note } from "./dom.js";
import { form, labelled, settings } from "./forms.js";
import { namesModel } from "./parameters.js";
import { canWrite, kindNamed, session } from "./session.js";

const WITHDRAWN =
  "The data behind this fit is no longer shared with you. Its results stay, but nothing new can be run on it.";

// What was typed and not yet submitted, so that drawing the view again loses nothing.
const drafts = new Map();

/** What a form needs to know of a dataset. */
export const datasetContext = (dataset, clock) => ({
  clock,
  version: dataset.version,
  directed: dataset.directed,
  bipartite: dataset.bipartite,
  details: Object.keys(dataset.reading.first_rows[0]),
  attributes: dataset.attributes.map(({ name }) => name),
  pairAttributes: dataset.pair_attributes.map(({ name }) => name),
});

/** The same of a fit's result, and its dataset if the user can read that. */
export function fitContext({ job, first = job, summary, clock }, dataset) {
  return {
    ...(dataset && datasetContext(dataset)),
    clock,
    directed: summary.directed,
    bipartite: summary.bipartite,
    models: summary.models,
    featured: summary.featured,
    withdrawn: job.withdrawn,
    follows: first.follow && job.id === first.latest.job,
  };
}

/** The settings that a job was given. The first release kept only the resolved ones. */
export const askedOf = (job) => job.asked ?? { ...job.params, seed: null };

const submit = (order) => send("POST", "jobs", order);

/** `on` is {dataset} or {fit}, by id. `context` and `initial` are as for `settings`. */
export function jobForm(kind, on, { context, initial, start = submit }, onStarted) {
  if (!canWrite()) return note("Your token can only read, so it cannot start jobs.");
  if (on.fit && context.withdrawn) return note(WITHDRAWN);
  const { action, main, needs_fit: takesFit, params: schema } = kindNamed(kind);
  const onlyOnFit = Object.keys(schema.properties).filter(
    (name) => takesFit && namesModel(schema.properties[name]),
  );
  const key = JSON.stringify([session.user.id, kind, on, initial]);
  const draft = drafts.get(key);
  const name = h("input", { value: draft?.name });
  const follow = h("input", { type: "checkbox", checked: draft?.follow ?? !!context.follows });
  const following =
    (!on.fit || context.follows) &&
    labelled("Follow the dataset", follow, "Runs again when its events or attributes change.");
  const version = h("input", {
    type: "number",
    min: 1,
    max: context.version,
    placeholder: context.version,
    value: draft?.dataset_version,
  });
  const pinning =
    !on.fit &&
    context.version > 1 &&
    labelled("Version of the dataset", version, "By default the newest.");
  const fields = settings(kindNamed(kind), {
    common: main.length ? main : undefined,
    hidden: ["fit", ...(on.fit ? ["subset"] : onlyOnFit)],
    context,
    initial: draft?.params ?? initial,
    extra: [
      labelled("Call this run", name, "Tells it from other runs in lists."),
      following,
      pinning,
    ],
  });
  const typed = () => ({
    params: fields.read(),
    name: name.value.trim() || null,
    follow: follow.checked,
    dataset_version: version.valueAsNumber || null,
  });
  const node = form(fields.node, action, async () => {
    const order = { kind, dataset: on.dataset, ...typed() };
    const job = await start({ ...order, params: { ...order.params, fit: on.fit } });
    drafts.delete(key);
    onStarted(job);
  });
  node.addEventListener("input", () => drafts.set(key, typed()));
  return node;
}
