// The attributes of a dataset's nodes and pairs, which serve as blocks, groups and effects.

import { send, upload } from "../shared/api.js";
import { button, card, h, note, problem } from "../shared/dom.js";
import { form, labelled, settings } from "../shared/forms.js";
import { isUnfinished, progress } from "../shared/jobs.js";
import { notices } from "../shared/notices.js";
import { refresh } from "../shared/route.js";
import { canChange, session } from "../shared/session.js";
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

function attributeCard(dataset, sort) {
  const [path, attached] = [`datasets/${dataset.id}/${sort.route}`, dataset[sort.field]];
  const remove = (name) =>
    confirm(`Remove the attribute "${name}"?`) &&
    send("DELETE", `${path}/${encodeURIComponent(name)}`).then(refresh);
  const columns = [
    { key: "name", title: "Attribute" },
    sort.covered,
    { key: "distinct_values", title: "Values" },
    {
      title: "",
      show: ({ name }) =>
        canChange(dataset) && button("Remove", () => remove(name), { tone: "quiet" }),
    },
  ];
  const reading = dataset.attribute_reading;
  const latest = reading?.of_pairs === Boolean(sort.ofPairs) ? reading : null;
  return card(
    { title: sort.title, about: sort.about },
    attached.length ? table(columns, attached) : note("None is attached."),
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
