// A relational event model: its coefficients as a plot and as the table that one would publish.

import { dots, plain, plot, rule, tip, whiskers } from "../shared/charts.js";
import { BLUE, GREY, SERIES } from "../shared/colours.js";
import { figures, note } from "../shared/dom.js";
import { column, count, fixed, joined, number, pValue, percent, words } from "../shared/format.js";
import { panel } from "../shared/result.js";
import { browser, rawColumns, table } from "../shared/tables.js";

const ERRORS = {
  clustered: " Errors are clustered by node, since the same people meet again and again.",
  model: " Errors are the model’s own, which take every event as fresh evidence.",
};
const SHUFFLES =
  " Busy pairs give terms of history a value even in shuffled copies of the events. Only a term that is beyond its shuffle shows that the order of events matters.";

const estimate = (value) => (Math.abs(value) < 0.01 ? number(value, 2) : fixed(value, 3));

export async function effects(result) {
  const { summary, clock } = result;
  const rows = await result.rows("coefficients");
  const shuffled = rows.some(wasShuffled);
  const apart = summary.errors !== "clustered" && rows.some((row) => row.clustered_std_error);
  const drawn = rows.filter((row) => row.estimate !== null && row.effect !== "intercept");
  const about =
    "Each estimate with its 95% interval, allowing for all the others. To the right of 0, one more unit of the statistic makes an event likelier." +
    ERRORS[summary.errors ?? "model"] +
    (shuffled ? SHUFFLES : "");
  const noticed = [null, "coefficients"];
  return [
    figures({
      "Events fitted": number(summary.fitted_events),
      "Earlier events, as history": summary.history_events > 0 && number(summary.history_events),
      "Possible pairs": number(summary.possible_pairs),
      "Non-events": summary.controls ? `${number(summary.controls)} drawn for each` : "All",
      "Half-life": summary.half_life && halfLife(summary, clock),
      "Log-likelihood": fixed(summary.loglik, 1),
      AIC: fixed(summary.aic, 1),
      BIC: fixed(summary.bic, 1),
    }),
    panel(
      result,
      "coefficients",
      { title: "Effects", about, noticed },
      drawn.length > 0 && coefficientPlot(drawn),
      table([...COLUMNS, ...(shuffled ? SHUFFLED : []), ...(apart ? CLUSTERED : [])], rows),
      references(summary.reference_levels),
      summary.ranked_events > 0 && note(ranking(summary)),
    ),
    result.has("statistics") &&
      panel(
        result,
        "statistics",
        {
          title: "Statistics for your own models",
          about:
            "Each event beside other pairs, drawn uniformly, that could have interacted then. Fit a conditional logit of “observed”, with “event” as the stratum.",
        },
        await browser(result, "statistics", statisticColumns(result), { sort: "-event", limit: 4 }),
      ),
  ];
}

const wasShuffled = (row) => typeof row.shuffled_estimate === "number";
const unlessLost = (show) => (row) => (row.problem ? "" : show(row));
const COLUMNS = [
  { key: "effect" },
  {
    key: "estimate",
    numeric: true,
    show: (value, row) => (row.problem ? words(row.problem) : estimate(value)),
  },
  { title: "Std. error", numeric: true, show: unlessLost((row) => estimate(row.std_error)) },
  { title: "p", numeric: true, show: unlessLost((row) => pValue(row.p_value)) },
  { title: "Rate ratio", numeric: true, show: unlessLost((row) => number(row.rate_ratio)) },
  {
    title: "Its 95% interval",
    numeric: true,
    show: unlessLost((row) => `${number(row.rate_ratio_lower)} to ${number(row.rate_ratio_upper)}`),
  },
];
const SHUFFLED = [
  {
    title: "When shuffled",
    numeric: true,
    show: (row) => (wasShuffled(row) ? estimate(row.shuffled_estimate) : ""),
  },
  {
    title: "Beyond shuffle",
    show: (row) => (wasShuffled(row) ? (row.beyond_shuffle ? "yes" : "no") : ""),
  },
];
const CLUSTERED = [
  {
    title: "Clustered by node",
    numeric: true,
    show: ({ clustered_std_error: error, clustered_p_value: p }) =>
      error ? `error ${estimate(error)}, p ${pValue(p)}` : "",
  },
];

function statisticColumns(result) {
  const isTerm = (key) => key !== "time" && result.tables.statistics.types[key] === "number";
  return rawColumns(result, "statistics").map((each) =>
    isTerm(each.key) ? { ...each, show: (value) => number(value) } : each,
  );
}

function coefficientPlot(rows) {
  const trace = (name, colour, clear) => {
    const own = rows.filter((row) => (row.lower > 0 || row.upper < 0) === clear);
    const margins = own.map((row) => row.upper - row.estimate);
    const hovertext = own.map((row) =>
      tip(
        row.effect,
        `${estimate(row.estimate)} (${estimate(row.lower)} to ${estimate(row.upper)})`,
        `Rate ratio ${number(row.rate_ratio)}`,
      ),
    );
    const y = own.map((row) => rows.indexOf(row));
    const more = { hovertext, error_x: whiskers(margins, margins, colour) };
    return own.length > 0 && dots(name, column(own, "estimate"), y, colour, more);
  };
  const layout = (narrow) => ({
    ...rule(0, ""),
    showlegend: true,
    xaxis: { title: "Log rate ratio", rangemode: "tozero" },
    yaxis: {
      tickvals: rows.map((_, k) => k),
      ticktext: rows.map(({ effect }) => plain(shortened(effect, narrow ? 16 : 44))),
      range: [rows.length - 0.5, -0.5],
      fixedrange: true,
    },
  });
  const traces = [trace("Differs from 0", BLUE, true), trace("Could be 0", GREY, false)];
  if (rows.some(wasShuffled)) traces.push(shuffledTrace(rows));
  const node = plot(traces, layout);
  node.style.height = `${6 + 1.7 * rows.length}rem`;
  return node;
}

function shuffledTrace(rows) {
  const own = rows.filter(wasShuffled);
  const hovertext = own.map((row) =>
    tip(row.effect, `${estimate(row.shuffled_estimate)} when shuffled`),
  );
  const y = own.map((row) => rows.indexOf(row));
  const more = { hovertext, symbol: "diamond-open" };
  return dots("When shuffled", column(own, "shuffled_estimate"), y, SERIES.null.colour, more);
}

const shortened = (text, most) =>
  text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text;

function halfLife({ half_life: value, half_life_lower: lower, half_life_upper: upper }, clock) {
  const interval = lower ? ` (${clock.duration(lower)} to ${clock.duration(upper)})` : "";
  return clock.duration(value) + interval;
}

function references(levels) {
  const each = Object.entries(levels).map(([effect, level]) => `${level} for ${effect}`);
  return each.length > 0 && note(`Levels are compared with ${joined(each)}.`);
}

function ranking(summary) {
  const events = count(summary.ranked_events, summary.test_events ? "test event" : "event");
  const about = summary.ranks_estimated ? "about " : "";
  const among = summary.choice === "pair" ? "pair" : "receiver";
  return (
    `Of ${events}, the model ranks ${about}${percent(summary.top_1)} first and ` +
    `${percent(summary.top_10)} in the first ten, among ${count(summary.median_candidates, among)}. ` +
    `Its mean reciprocal rank is ${about}${fixed(summary.mrr, 3)}.`
  );
}
