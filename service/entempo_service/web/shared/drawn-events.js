// The events that a job drew, for all replicates or for one, to browse and to download.

import { menu, toolbar } from "./choices.js";
import { button, live } from "./dom.js";
import { count, number } from "./format.js";
import { panel } from "./result.js";
import { browser, timeColumn } from "./tables.js";

export const LISTED_REPLICATES = 10_000;

/** `options` are those of `panel`. */
export async function drawnEvents(result, options) {
  const { summary, clock } = result;
  const shown = [{ key: "source" }, { key: "target" }, timeColumn(clock), { key: "replicate" }];
  const rows = await result.rows("replicates", { limit: LISTED_REPLICATES });
  const numbers = rows.map(({ replicate }) => [String(replicate), number(replicate)]);
  const replicate = menu("Replicate", "replicate", [["", "All"], ...numbers]);
  const filter = () => (replicate.value ? `replicate:eq:${replicate.value}` : []);
  const events = await live([replicate], async () => {
    const size = (rows.find((row) => String(row.replicate) === replicate.value) ?? summary).events;
    const save = () => result.save("events", filter());
    return [
      toolbar(button(`Download ${count(size, "event")}`, save, { tone: "primary" })),
      await browser(result, "events", shown, { limit: 10, filter: filter() }),
    ];
  });
  const chooser = summary.replicates > 1 && toolbar(replicate);
  return panel(result, "events", { ...options, filter }, chooser, events);
}
