// A dataset's node attributes, which can serve as a job's blocks.

import { send, upload } from "../shared/api.js";
import { button, card, h, note, problem } from "../shared/dom.js";
import { form, labelled, settings } from "../shared/forms.js";
import { isUnfinished, progress } from "../shared/jobs.js";
import { notices } from "../shared/notices.js";
import { refresh } from "../shared/route.js";
import { canChange, session } from "../shared/session.js";
import { table } from "../shared/tables.js";

export function attributes(dataset) {
  const path = `datasets/${dataset.id}/attributes`;
  const remove = (name) =>
    confirm(`Remove the attribute "${name}"?`) &&
    send("DELETE", `${path}/${encodeURIComponent(name)}`).then(refresh);
  const columns = [
    { key: "name", title: "Attribute" },
    { key: "nodes", title: "Nodes with a value" },
    { key: "distinct_values", title: "Values" },
    {
      title: "",
      show: ({ name }) =>
        canChange(dataset) && button("Remove", () => remove(name), { tone: "quiet" }),
    },
  ];
  const latest = dataset.attribute_reading;
  return card(
    {
      title: "Node attributes",
      about: "A class, a department or a role can take the place of the blocks that Louvain finds.",
    },
    dataset.attributes.length ? table(columns, dataset.attributes) : note("None is attached."),
    latest &&
      isUnfinished(latest) &&
      progress(`datasets/${dataset.id}`, dataset, (now) => now.attribute_reading),
    latest?.error && problem(latest.error),
    notices(latest?.summary?.notices ?? []),
    canChange(dataset) && attachForm(dataset, path),
  );
}

function attachForm(dataset, path) {
  const file = h("input", { type: "file", required: true });
  const fields = settings(session.catalog.attribute_options, { more: "Reading options" });
  const attach = async () => {
    await upload(path, file.files[0], { ...fields.read(), wait: 30 });
    refresh();
  };
  const help = "One row for each node: its id, and a column for each attribute.";
  return form([labelled("File of attributes", file, help), fields.node], "Attach", attach, "plain");
}
