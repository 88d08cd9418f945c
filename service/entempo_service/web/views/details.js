// Everything in a result, whatever its kind: tables, files, notices and provenance.

import { menu, named, toolbar } from "../shared/choices.js";
import { button, card, columns, figures, h, live, note } from "../shared/dom.js";
import { followCard } from "../shared/following.js";
import { bytes, cell, exact, modelName } from "../shared/format.js";
import { notices, noticesOn } from "../shared/notices.js";
import { place, remember } from "../shared/route.js";
import { sharing } from "../shared/sharing.js";
import { browser, isInstantName, rawColumns } from "../shared/tables.js";

const fileButtons = (result) =>
  Object.entries(result.files).map(([name, file]) =>
    button(`${name} (${bytes(file.bytes)})`, () => result.saveFile(name), { tone: "quiet" }),
  );

function summaryText(key, value, clock) {
  if (isInstantName(key) && Number.isFinite(value)) return clock.precise(value) + clock.zone;
  if (typeof value === "number") return exact(value);
  if (Array.isArray(value))
    return value.every((item) => typeof item === "string") && value.join(", ");
  return value?.excitation ? modelName(value) : !(value instanceof Object) && cell(value);
}

export async function details(result) {
  const name = menu("Table", "table", named(Object.keys(result.tables)));
  // A card's link names the rows that it showed. They belong to its table alone.
  let filter = place().query.getAll("filter");
  const unfilter = () => {
    filter = [];
    remember("filter", null);
  };
  name.listen(unfilter);
  const showAll = button("Show all rows", () => name.set(name.value), { tone: "quiet" });
  const rows = await live([name], async () => [
    filter.length > 0 && toolbar(note(`Only the rows with ${filter.join(" and ")}`), showAll),
    await browser(result, name.value, rawColumns(result, name.value), { filter }),
    noticesOn(result, name.value),
  ]);
  const save = button("CSV", () => result.save(name.value, filter), {
    tone: "quiet",
    "aria-label": "Download this table as CSV",
  });
  const summary = Object.entries(result.summary).map(([key, value]) => [
    key,
    summaryText(key, value, result.clock) || null,
  ]);
  const about = "These settings, submitted again on the same version, give the same tables.";
  return [
    card({ title: "Tables", actions: [fileButtons(result), save] }, toolbar(name), rows),
    columns(
      card({ title: "Summary" }, figures(Object.fromEntries(summary), "facts")),
      card(
        { title: "Provenance", about },
        h("pre", { tabindex: 0 }, JSON.stringify(result.provenance, null, 2)),
      ),
    ),
    result.notices.length > 0 && card({ title: "All notices" }, notices(result.notices)),
    followCard(result.first),
    sharing("jobs", result.first),
  ];
}
