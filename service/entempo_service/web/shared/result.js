// A finished job's result, and the card that shows one of its tables.

import { download, get } from "./api.js";
import { Clock } from "./clock.js";
import { button, card, h } from "./dom.js";
import { noticesOn } from "./notices.js";
import { address } from "./route.js";
import { fileName } from "./saving.js";
import { session } from "./session.js";

export async function loadResult(job) {
  const result = await get(`jobs/${job.id}/result`);
  const path = (name) => `jobs/${job.id}/tables/${name}`;
  const page = (name, query) => get(path(name), query);
  const has = (name) => result.tables[name]?.rows > 0;
  const limit = session.catalog.limits.max_page_rows;
  const allRows = async (name, query) => {
    const { rows, next } = await page(name, { limit, ...query });
    return next ? rows.concat(await allRows(name, { ...query, cursor: next })) : rows;
  };
  const save = (name, filter = []) => {
    const parts = [filter].flat().map((condition) => condition.replace(":eq:", " "));
    return download(path(name), `${fileName(name, ...parts)}.csv`, { format: "csv", filter });
  };
  return {
    ...result,
    job,
    clock: new Clock(result.summary.clock?.unix_unit, result.summary.clock?.time_zone),
    has,
    page,
    rows: async (name, query) => (has(name) ? (await page(name, { limit, ...query })).rows : []),
    allRows,
    save,
    saveFile: (name) => download(`jobs/${job.id}/files/${name}`, name),
  };
}

/**
 * A card with the table's download and its notices. `noticed` names other tables' for it to carry.
 * `filter` gives the conditions on the rows that the card shows now, so that it downloads those.
 */
export function panel(result, name, { title, about, noticed = [name], filter }, ...content) {
  const href = address(["jobs", result.job.id, "details"], { table: name });
  const actions = [
    h("a.quiet", { href, "aria-label": `${title}: as a table` }, "Table"),
    button("CSV", () => result.save(name, filter?.()), {
      tone: "quiet",
      "aria-label": `${title}: download CSV`,
    }),
  ];
  const node = card({ title, about, actions }, content, noticesOn(result, ...noticed));
  node.dataset.table = name;
  return node;
}
