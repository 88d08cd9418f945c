// Adding a file of more events to a dataset, and going back to an earlier version.

import { get, send, upload } from "../shared/api.js";
import { button, card, disclosure, h, note, problem } from "../shared/dom.js";
import { count, moment, number } from "../shared/format.js";
import { form, labelled, settings } from "../shared/forms.js";
import { isUnfinished, progress } from "../shared/jobs.js";
import { notices } from "../shared/notices.js";
import { refresh } from "../shared/route.js";
import { canChange, session } from "../shared/session.js";
import { table } from "../shared/tables.js";

const SHOWN_VERSIONS = 8;

export function append(dataset) {
  const { id, appended } = dataset;
  if (!canChange(dataset)) return null;
  const about =
    "Events that the dataset already has count once. Results stay as they are, and jobs that follow run again.";
  return card(
    { title: "Append events", about },
    appended && outcome(id, appended),
    appendForm(id),
  );
}

export async function versions(dataset) {
  if (dataset.version === 1) return null;
  const path = `datasets/${dataset.id}`;
  const { rows } = await get(`${path}/versions`);
  const revert = async ({ number: version, events }) => {
    const question = `Go back to the ${count(events, "event")} of version ${version}? This makes a new version, and jobs that follow run again.`;
    if (!confirm(question)) return;
    await send("POST", `${path}/revert`, { version });
    refresh();
  };
  const action = (row) =>
    canChange(dataset) &&
    row.number < dataset.version &&
    button("Revert", () => revert(row), {
      tone: "quiet",
      "aria-label": `Revert to version ${row.number}`,
    });
  const name = ({ number: own, reverted_to: earlier }) =>
    number(own) + (earlier ? ` (as ${number(earlier)})` : "");
  const columns = [
    { title: "Version", show: name },
    { key: "created_at", title: "Made", show: moment },
    { key: "events" },
    { title: "", show: action },
  ];
  const older = rows.slice(SHOWN_VERSIONS);
  return card(
    { title: "Versions", about: "Reverting takes appends back, and can itself be reverted." },
    table(columns, rows.slice(0, SHOWN_VERSIONS)),
    older.length > 0 && disclosure(count(older.length, "older version"), table(columns, older)),
  );
}

function outcome(id, appended) {
  if (isUnfinished(appended))
    return progress(`datasets/${id}/appends/${appended.id}`, { appended }, (now) => now.appended);
  if (appended.error) return [problem(appended.error), note("The dataset is as it was.")];
  const { added, already_present: known, reverted_to: earlier } = appended;
  if (earlier) return note(`The dataset went back to the events of version ${number(earlier)}.`);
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
