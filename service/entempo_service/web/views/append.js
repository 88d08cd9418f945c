// Adding a file of more events to a dataset.

import { upload } from "../shared/api.js";
import { card, h, note, problem } from "../shared/dom.js";
import { count, moment, number } from "../shared/format.js";
import { form, labelled, settings } from "../shared/forms.js";
import { isUnfinished, progress } from "../shared/jobs.js";
import { notices } from "../shared/notices.js";
import { refresh } from "../shared/route.js";
import { canChange, session } from "../shared/session.js";

export function append(dataset) {
  const { id, appended, version, updated_at: at } = dataset;
  if (!canChange(dataset)) return null;
  const about =
    "Events that the dataset already has count once. Results stay as they are, and jobs that follow run again.";
  return card(
    { title: "Append events", about },
    version > 1 && note(`Version ${number(version)} dates from ${moment(at)}.`),
    appended && outcome(id, appended),
    appendForm(id),
  );
}

function outcome(id, appended) {
  if (isUnfinished(appended))
    return progress(`datasets/${id}/appends/${appended.id}`, { appended }, (now) => now.appended);
  if (appended.error) return [problem(appended.error), note("The dataset is as it was.")];
  const { added, already_present: known } = appended;
  return [
    note(`The last file added ${count(added, "event")}, and repeated ${number(known)}.`),
    notices(appended.notices),
  ];
}

function appendForm(id) {
  const file = h("input", { type: "file", required: true });
  const sent = h("progress", { hidden: true, "aria-label": "Upload" });
  const fields = settings(session.catalog.append_options, { more: "Read this file otherwise" });
  const submit = async () => {
    const show = (value) => Object.assign(sent, { value, hidden: value === 1 });
    await upload(`datasets/${id}/events`, file.files[0], { ...fields.read(), wait: 2 }, show);
    refresh();
  };
  const help = "It is read as the first file was.";
  const content = [labelled("File of more events", file, help), fields.node, sent];
  return form(content, "Append", submit, "plain");
}
