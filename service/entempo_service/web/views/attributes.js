// The attributes of a dataset's nodes and pairs, which serve as blocks, groups and effects.

import { get, send, upload } from "../shared/api.js";
import { button, card, h, note, problem } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { form, labelled, settings } from "../shared/forms.js";
import { isUnfinished, jobTitle, progress } from "../shared/jobs.js";
import { stackable } from "../shared/lists.js";
import { notices } from "../shared/notices.js";
import { refresh } from "../shared/route.js";
import { canChange, session } from "../shared/session.js";
import { isShared } from "../shared/sharing.js";
import { table } from "../shared/tables.js";

const SORTS = [
  {
    title: "Node attributes",
    about: "A class, a department or a role can serve as blocks, as groups, or as an effect.",
    route: "attributes",
    field: "attributes",
    options: "attribute_options",
    covered: { key: "nodes", title: "Nodes with a value" },
    label: "File of attributes",
    help: "One row for each node: its id, and a column for each attribute. Other nodes keep their values.",
    action: "Attach",
  },
  {
    title: "Pair attributes",
    about: "Friendship, seating or distance can serve as an effect.",
    route: "pair-attributes",
    field: "pair_attributes",
    options: "pair_attribute_options",
    covered: { key: "pairs", title: "Pairs with a value" },
    label: "File of pairs",
    help: "One row for each pair: source, target, and a column for each attribute. Others have 0.",
    action: "Add the pairs",
    ofPairs: true,
  },
];

export const attributes = (dataset) =>
  h(
    "div",
    SORTS.map((sort) => attributeCard(dataset, sort)),
  );

/** Whether the settings name it: as blocks, in the subset, or in an effect. */
function uses({ blocks, subset, effects }, name, ofPairs) {
  const inEffect = (factor) =>
    factor.trim().startsWith("pair:") === ofPairs && `${factor.trim()}:`.includes(`:${name}:`);
  const named = ofPairs ? [] : [blocks, subset?.within, ...Object.keys(subset?.having ?? {})];
  return named.includes(name) || effects?.some((each) => [each, ...each.split("*")].some(inEffect));
}

async function removal(dataset, { ofPairs = false }, attribute) {
  const limit = session.catalog.limits.max_list_rows;
  const { rows } = await get("jobs", { dataset: dataset.id, limit });
  const failing = rows.filter(
    (job) => (job.follow || isUnfinished(job)) && uses(job.params, attribute.name, ofPairs),
  );
  const covered = ofPairs ? count(attribute.pairs, "pair") : count(attribute.nodes, "node");
  return [
    `Remove the attribute "${attribute.name}"? Its values for ${covered} are deleted.`,
    failing.length > 0 &&
      `These jobs use it, and will fail when they next run: ${failing.map(jobTitle).join(", ")}.`,
    isShared(dataset) && "Other users' jobs that follow and use it will fail too.",
    "Finished results stay, but cannot be made again without it.",
  ]
    .filter(Boolean)
    .join(" ");
}

function attributeCard(dataset, sort) {
  const [path, attached] = [`datasets/${dataset.id}/${sort.route}`, dataset[sort.field]];
  const remove = async (attribute) =>
    confirm(await removal(dataset, sort, attribute)) &&
    send("DELETE", `${path}/${encodeURIComponent(attribute.name)}`).then(refresh);
  const columns = [
    { key: "name", title: "Attribute" },
    sort.covered,
    { key: "distinct_values", title: "Values" },
    {
      title: "",
      show: (attribute) =>
        canChange(dataset) && button("Remove", () => remove(attribute), { tone: "quiet" }),
    },
  ];
  const reading = dataset.attribute_reading;
  const latest = reading?.of_pairs === Boolean(sort.ofPairs) ? reading : null;
  return card(
    { title: sort.title, about: sort.about },
    attached.length ? stackable(table(columns, attached)) : note("None is attached."),
    latest &&
      isUnfinished(latest) &&
      progress(`datasets/${dataset.id}`, dataset, (now) => now.attribute_reading),
    latest?.error && problem(latest.error),
    notices(latest?.summary?.notices ?? []),
    canChange(dataset) && attachForm(sort, path),
  );
}

function attachForm({ options, label, help, action }, path) {
  const file = h("input", { type: "file", required: true });
  const fields = settings(session.catalog[options], {
    common: ["symmetric", "replace"],
    more: "Reading options",
  });
  const attach = async () => {
    await upload(path, file.files[0], { ...fields.read(), wait: 30 });
    refresh();
  };
  return form([labelled(label, file, help), fields.node], action, attach, "plain");
}
