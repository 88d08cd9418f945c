// The home page: drop a file, or open a dataset.

import { upload } from "../shared/api.js";
import { named, switcher, toolbar } from "../shared/choices.js";
import {
  card,
  fill,
  h,
  heading,
  isAbort,
  link,
  live,
  note,
  problem,
  toast,
} from "../shared/dom.js";
import { bytes, capital, moment } from "../shared/format.js";
import { readingText, statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { go, leaving } from "../shared/route.js";
import { canWrite, session } from "../shared/session.js";
import { audience } from "../shared/sharing.js";

const COLUMNS = [
  {
    title: "Name",
    show: (dataset) => [link(["datasets", dataset.id], dataset.name), h("small", readingText(dataset))],
  },
  { key: "events" },
  { key: "nodes" },
  { title: "Status", show: statusBadge },
  { title: "Access", show: audience },
  { key: "created_at", title: "Added", show: moment },
];

export async function datasets() {
  const whose = switcher("Whose", "show", named(["all", "mine", "shared"], capital));
  const search = h("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
  });
  const found = await live([whose], () => {
    const query = {
      name: search.value.trim() || null,
      mine: { mine: true, shared: false }[whose.value],
    };
    const filtered = query.name || whose.value !== "all";
    return list(
      "datasets",
      query,
      COLUMNS,
      filtered ? "No dataset matches." : "There are no datasets yet.",
    );
  });
  search.addEventListener("input", found.redraw);
  return [
    heading("Datasets", ["Event lists: who, to whom, and when."]),
    canWrite() && dropZone(),
    card({ title: "Yours and those shared with you" }, toolbar(whose, search), found),
  ];
}

function dropZone() {
  const limit = session.catalog.limits.max_upload_bytes;
  const undirected = h("input", { type: "checkbox" });
  const state = h("div.uploads");

  /** The id of the new dataset. */
  async function add(file, options, row) {
    if (file.size > limit)
      throw new Error(`It has ${bytes(file.size)}, and the server takes up to ${bytes(limit)}.`);
    const bar = h("progress", { "aria-label": "Upload" });
    fill(row, bar, note(`Sending ${file.name}`));
    return upload("datasets", file, options, (share) => (bar.value = share)).then(
      (dataset) => dataset.id,
      // An unreadable upload is kept, and its page offers the ways to read it.
      (error) => error.details?.dataset ?? Promise.reject(error),
    );
  }

  /** Each file becomes a dataset, also if the user moves on. A single one opens. */
  async function take([...files]) {
    const [signal, options] = [leaving(), undirected.checked ? { directed: false } : {}];
    const rows = files.map(({ name }) => h("div", { "aria-busy": "true" }, note(`Next: ${name}`)));
    state.append(...rows);
    for (const [k, file] of files.entries()) {
      try {
        const id = await add(file, options, rows[k]);
        fill(rows[k], note("Sent ", link(["datasets", id], file.name)));
        const alone = files.length === 1 && state.querySelectorAll("[aria-busy=true]").length === 1;
        if (alone && !signal.aborted) go(["datasets", id]);
      } catch (error) {
        if (isAbort(error)) continue;
        fill(rows[k], note(`Not sent: ${file.name}`), problem(error));
        if (signal.aborted) toast(`${file.name} was not sent. ${error.message}`);
      }
      rows[k].ariaBusy = "false";
    }
  }

  const onchange = ({ target }) => {
    take(target.files);
    target.value = "";
  };
  const over = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  const zone = h(
    "section.drop",
    { "aria-label": "Upload", ondragover: over, ondragleave: over, ondrop: over },
    h("h2", "Drop an event list here"),
    note(
      `One row for each event, with a source, a target and a time. Text, Excel, JSON or Parquet, compressed or not, up to ${bytes(limit)}.`,
    ),
    h(
      "label.button.primary",
      "Choose a file",
      h("input.unseen", { type: "file", multiple: true, onchange }),
    ),
    h("label.check", undirected, "The events have no sender, as with contacts"),
    state,
  );
  return zone;
}
