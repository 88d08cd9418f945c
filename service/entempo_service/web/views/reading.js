// How a file was read, and the ways to read it otherwise.

import { download, get, send } from "../shared/api.js";
import { named, select, toolbar } from "../shared/choices.js";
import {
  button,
  card,
  disclosure,
  figures,
  fill,
  h,
  note,
  problem,
  whileBusy,
} from "../shared/dom.js";
import { capital, joined, number, words } from "../shared/format.js";
import { form, labelled, settings } from "../shared/forms.js";
import { go } from "../shared/route.js";
import { canChange, session } from "../shared/session.js";
import { isShared } from "../shared/sharing.js";
import { browser, table, timeColumn } from "../shared/tables.js";

const ROLES = ["source", "target", "time"];
const FIRST_EVENTS = 5;
const DETAILS = ["duration", "type", "weight"];
const COMMON_OPTIONS = [
  ...["directed", "bipartite", "time_format", "time_zone", "encoding", "slot"],
  ...[...DETAILS, "where"],
];
const USES = {
  events: "Rows that give events",
  continuing: "Rows that continue or stop one",
  watch_marks: "Marks of watching",
  filtered: "Rows that fail a condition, left out",
  self_loops: "Self-loops, left out",
  no_endpoint: "Rows that lack a node, left out",
  unreadable: "Unreadable rows, left out",
  zero_counts: "Rows with a count of 0",
  totals: "Rows of totals, left out",
};
const COUNTS = {
  rows_reversed: "Incoming rows, turned round",
  duplicates: "Duplicate rows, kept",
  ties: "Events tied with the one before",
};

/** A report of an earlier release has only some of these counts, and under other names. */
const usesOf = (report) =>
  report.rows_by_use ?? {
    filtered: report.rows_filtered,
    self_loops: report.self_loops,
    no_endpoint: report.rows_without_endpoint,
    unreadable: report.skipped_rows,
  };

function timesOf(report, clock) {
  if (report.time_origin) return `counted from ${report.time_origin}`;
  if (report.time_format !== "number" || !report.time_unit) return words(report.time_format);
  return clock.perSecond ? `Unix ${report.time_unit}` : `${report.time_unit}, with no dates`;
}

const columnName = ({ name, number: place }) => name ?? `column ${place}`;

/** The events as the server holds them, a few at a time. */
function events(dataset, clock) {
  const path = `datasets/${dataset.id}/events`;
  const source = { page: (_, query) => get(path, query) };
  const details = DETAILS.filter((key) => key in dataset.reading.first_rows[0]).map((key) =>
    key === "duration" ? { key, title: `Duration (${clock.unit}s)` } : { key },
  );
  const columns = [{ key: "source" }, { key: "target" }, timeColumn(clock), ...details];
  const save = () => download(path, "events.csv", { format: "csv" });
  const shown = h("div.live");
  whileBusy(shown, async () =>
    fill(shown, await browser(source, "events", columns, { limit: FIRST_EVENTS })),
  );
  return [shown, h("div.toolbar", button("Download the events", save, { tone: "quiet" }))];
}

export function reading(dataset, clock) {
  const report = dataset.reading;
  const roles = [...ROLES, "end", ...DETAILS, "direction", "count", "session", "status", "watch"]
    .filter((role) => report.columns[role])
    .map((role) => `the ${role} is ${columnName(report.columns[role])}`);
  const listed = (names, counts) =>
    Object.entries(names).map(([key, name]) => [name, counts[key] > 0 && number(counts[key])]);
  const counts = [...listed(USES, usesOf(report)), ...listed(COUNTS, report)];
  const facts = {
    Period: clock.range(report.start, report.end),
    Times: timesOf(report, clock),
    Slot: report.slot && `${number(report.slot)} ${clock.unit}s`,
    Format: [report.format, report.delimiter && `${report.delimiter}-separated`, report.compression]
      .filter(Boolean)
      .join(", "),
    Sessions: report.sessions?.length > 1 && number(report.sessions.length),
    Rows: number(report.rows),
    ...Object.fromEntries(counts),
  };
  return card(
    {
      title: `How the ${dataset.version > 1 ? "first " : ""}file was read`,
      about: `${capital(joined(roles))}. These are the first events.`,
    },
    events(dataset, clock),
    figures(facts, "facts"),
    canChange(dataset) &&
      dataset.version === 1 &&
      disclosure(
        "Correct the reading",
        note("The file is read again as a new dataset, and this one stays."),
        corrections(dataset, report),
      ),
  );
}

export function failedReading(dataset) {
  return card(
    {
      title: "The file could not be read yet",
      about: "It is kept, so there is no need to upload it again.",
    },
    problem(dataset.error),
    canChange(dataset) && corrections(dataset, dataset.error.details),
  );
}

async function readAgain(dataset, options) {
  const id = await send("POST", `datasets/${dataset.id}/reread`, null, options).then(
    (again) => again.id,
    (error) => error.details?.dataset ?? Promise.reject(error),
  );
  // The new dataset holds the same upload and attributes, so a failed one has nothing to lose.
  if (dataset.status === "failed") await send("DELETE", `datasets/${dataset.id}`);
  go(["datasets", id]);
}

/** The form, under a button for each reading that the server offers. All send what it holds. */
function corrections(dataset, report) {
  const pickers = report.sample_rows && columnPickers(report, dataset.options);
  const fields = settings(session.catalog.read_options, {
    common: COMMON_OPTIONS,
    hidden: pickers ? ROLES : [],
    more: "More reading options",
    initial: dataset.options,
    context: { columns: report.all_columns?.map(({ name, number: place }) => name ?? `${place}`) },
  });
  const keep = h("input", { type: "checkbox", checked: true });
  const before = fields.read();
  const submit = (offered) => {
    const now = fields.read();
    // What is left out stays, and an empty value clears an option that was given before.
    const changed = Object.keys({ ...before, ...now })
      .filter((name) => String(before[name]) !== String(now[name]))
      .map((name) => [name, now[name] ?? ""]);
    const options = { ...Object.fromEntries(changed), ...pickers?.read(), ...offered };
    return readAgain(dataset, { ...options, keep_sharing: isShared(dataset) && keep.checked });
  };
  const way = ({ description, options }) =>
    button(capital(description), () => submit(options), { tone: "primary" });
  const sharing = isShared(dataset) && labelled("Share it with the same people", keep);
  return [
    report.readings && toolbar("Choose", ...report.readings.map(way)),
    form([pickers?.node, fields.node, sharing], "Read again", submit, "plain"),
  ];
}

/** The columns that an option selects: one by its name or number, or several as in "to,cc". */
function selected(option, columns) {
  const find = (part) =>
    columns.find(({ name }) => name === part) ??
    columns.find(({ name }) => name?.toLowerCase() === part.trim().toLowerCase()) ??
    columns[Number(part) - 1];
  return find(option) ? [find(option)] : option.split(/[,+]/).map(find);
}

/** The sample rows under a role for each column. Columns that share a role are joined. */
function columnPickers({ all_columns: all, sample_rows: rows, columns: found }, options) {
  const shown = all.slice(0, Math.max(...rows.map((row) => row.length)));
  const optionOf = (role) => options[role] ?? found?.[role].option ?? "";
  const roleOf = (column) => ROLES.find((role) => selected(optionOf(role), all).includes(column));
  const pickers = shown.map((column) =>
    select([["", found ? "not used" : "choose a role"], ...named(ROLES)], roleOf(column), {
      "aria-label": `Role of ${columnName(column)}`,
    }),
  );
  const isChanged = (role) =>
    shown.some((column, k) => (pickers[k].value === role) !== (roleOf(column) === role));
  // The server takes a header before a number, so a header such as "2" hides the second column.
  const spelled = ({ name, number: place }) =>
    all.some((other) => other.name === String(place)) ? name : place;
  const chosen = (role) =>
    isChanged(role)
      ? shown
          .filter((_, k) => pickers[k].value === role)
          .map(spelled)
          .join(",")
      : optionOf(role);
  const header = ({ key }) => h("div.picker", pickers[key], columnName(shown[key]));
  return {
    node: table(
      shown.map((_, k) => ({ key: String(k) })),
      rows,
      header,
    ),
    read: () => ROLES.some(isChanged) && Object.fromEntries(ROLES.map((r) => [r, chosen(r)])),
  };
}
