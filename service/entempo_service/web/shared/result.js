// A finished job's result: its outline, figures, rows and downloads.

import { download, get } from "./api.js";
import { Clock } from "./clock.js";
import { fileName } from "./saving.js";
import { session } from "./session.js";

export async function loadResult(job) {
  const result = await get(`jobs/${job.id}/result`);
  const path = (name) => `jobs/${job.id}/tables/${name}`;
  const page = (name, query) => get(path(name), query);
  const has = (name) => result.tables[name]?.rows > 0;
  const limit = session.catalog.limits.max_page_rows;
  const save = (name, filter = []) => {
    const parts = [filter].flat().map((condition) => condition.replace(":eq:", " "));
    return download(path(name), `${fileName(name, ...parts)}.csv`, { format: "csv", filter });
  };
  let outline;
  return {
    ...result,
    job,
    clock: new Clock(result.summary.clock?.unix_unit, result.summary.clock?.time_zone),
    has,
    page,
    rows: async (name, query) => (has(name) ? (await page(name, { limit, ...query })).rows : []),
    outline: () => (outline ??= get(`jobs/${job.id}/outline`)),
    figure: (name, choices) => get(`jobs/${job.id}/figures/${name}`, choices),
    export: (name, format, choices) => {
      const saved = `${fileName(name, ...Object.entries(choices).flat())}.${format}`;
      return download(`jobs/${job.id}/figures/${name}`, saved, { ...choices, format });
    },
    save,
    saveFile: (name) => download(`jobs/${job.id}/files/${name}`, name),
  };
}
