// The `realism` table at a glance: each statistic of the data, beside its surrogates' interval.

import { badge } from "./dom.js";
import { MISSING, number } from "./format.js";
import { panel } from "./result.js";
import { table } from "./tables.js";

function statisticNames({ summary, clock }) {
  return {
    events: "Events",
    pairs: "Distinct pairs",
    active_nodes: "Active nodes",
    mutuality: "Pairs that occur both ways",
    transitivity: "Transitivity",
    burstiness: "Burstiness of all events",
    sender_burstiness: `Burstiness of each ${summary.directed ? "sender" : "node"}`,
    pair_burstiness: "Burstiness of each pair",
    quiet_hours_share: "Share in the 8 quietest hours",
    reach: `Reach within ${clock.duration(summary.reach_duration)}`,
    overall_reach: "Reach over the whole time",
  };
}

/** One replicate gives no interval, and so a difference without a verdict. */
function verdict(reproduced, { observed, mean }) {
  if (observed === null) return MISSING;
  if (reproduced) return badge("like the data", "good");
  const excess = observed > 0 && mean > 0 && number(100 * Math.abs(mean / observed - 1), 2);
  const difference = `${excess ? `${excess}% ` : ""}${mean > observed ? "higher" : "lower"}`;
  return reproduced === null ? difference : badge(difference, "busy");
}

/** The summary must have `directed` and `Realism.summary()`. Older results get no card. */
export async function realism(result) {
  if (!result.has("realism")) return null;
  const rows = (await result.rows("realism")).filter(({ mean }) => mean !== null);
  const names = statisticNames(result);
  const interval = ({ lower, upper }) =>
    lower === upper ? MISSING : `${number(lower)} to ${number(upper)}`;
  const varied = rows.some(({ lower, upper }) => lower !== upper);
  const shown = [
    { key: "statistic", show: (name) => names[name] },
    { key: "observed", title: "Data", show: (value) => number(value) },
    { key: "mean", title: "Surrogates", show: (value) => number(value) },
    varied && { title: "95% interval", show: interval, numeric: true },
    { key: "reproduced", title: "Surrogates are", show: verdict },
  ].filter(Boolean);
  const origins = result.summary.reach_origins;
  const about =
    "Reach is the share of ordered pairs joined by a path that goes forward in time" +
    (origins ? `, estimated from ${number(origins)} starting nodes.` : ".");
  return panel(result, "realism", { title: "How like the data?", about }, table(shown, rows));
}
