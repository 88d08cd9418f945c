// Motif rates against a null and, if there is a fit, a model; and one motif in focus.

import { backtest } from "../shared/backtest.js";
import { switcher } from "../shared/choices.js";
import { dots, plot, whiskers } from "../shared/charts.js";
import { CYCLE, GREEN, INK, SERIES } from "../shared/colours.js";
import { badge, card, columns, h, live, note } from "../shared/dom.js";
import {
  column,
  count,
  fixed,
  highest,
  joined,
  modelName,
  number,
  pValue,
  percent,
  title,
  words,
} from "../shared/format.js";
import { motifDiagram, motifMeaning, ratioText } from "../shared/motif-shapes.js";
import { noticesOn } from "../shared/notices.js";
import { panel } from "../shared/result.js";
import { table } from "../shared/tables.js";
import { motifFocus } from "./motif-focus.js";
import { motifsInTime } from "./motifs-in-time.js";
import { threeEvents } from "./three-events.js";

const ROLES = {
  model: { ...SERIES.model, symbol: "circle" },
  null: { ...SERIES.null, symbol: "square" },
  unexcited: { name: "Unexcited", colour: GREEN, symbol: "triangle-up" },
};

export async function motifs(result) {
  const [rates, forecasts] = await Promise.all([result.rows("rates"), result.rows("forecast")]);
  const directed = !result.summary.motifs.includes("shared_node");
  const tiles = rates.map((row) => [row.motif, tile(row, directed)]);
  const focus = switcher(
    "Motif in focus",
    "motif",
    tiles,
    highest(rates, "null_z")?.motif,
    "tiles",
  );
  const [inFocus, inTime, triples] = await Promise.all([
    live([focus], () => motifFocus(result, focus.value)),
    motifsInTime(result),
    threeEvents(result),
  ]);
  return [
    card(
      { title: "What was found" },
      findings(result, forecasts),
      focus.node,
      note("Grey is the first event, and colour its follow-up. Choose a motif to see it below."),
      noticesOn(result, null, "rates"),
    ),
    triples,
    inFocus,
    h("h2.part", "All two-event motifs"),
    result.summary.model
      ? columns(ratesPanel(result, rates), forecastPanel(result, forecasts))
      : ratesPanel(result, rates),
    await backtest(result, null, "How far to trust the forecasts' number of events"),
    verdictsPanel(result, rates),
    inTime,
  ];
}

function tile(row, directed) {
  const { motif, observed, ratio, over_represented: over, under_represented: under } = row;
  const verdict = over ? "above the null" : under ? "below the null" : "no excess shown";
  return [
    motifDiagram(motif, directed),
    h("strong", title(motif)),
    h("small", motifMeaning(motif)),
    h("span.rate", percent(observed)),
    ratio !== undefined && h("span.note", ratioText(row), ratio !== null && " the null"),
    badge(over === null ? "no verdict" : verdict, over ? "busy" : "plain"),
  ];
}

function findings({ summary, clock }, forecasts) {
  const { model, over_represented: over, under_represented: under = [] } = summary;
  const some = (names) => {
    if (names.length > 1 && names.length === summary.motifs.length)
      return names.length === 2 ? "both motifs" : "all the motifs";
    return names.length ? joined(names.map(words)) : "no motif";
  };
  const judged = forecasts.some((row) => row.role === "model" && row.passed !== null);
  const forecast = judged ? `, and its forecast holds for ${some(summary.forecasts_passed)}` : "";
  const verdicts = [
    "The data exceed the null for ",
    h("strong", some(over)),
    under.length > 0 && `, and fall below it for ${some(under)}`,
    ".",
    model && ` The model ${modelName(model)} reproduces ${some(summary.reproduced)}${forecast}.`,
  ];
  const windows = summary.window ? `, in windows of ${clock.duration(summary.window)}` : "";
  const shuffle =
    summary.null === "auto"
      ? "time shuffle for motifs on one pair, and a burst shuffle for the others"
      : summary.keeps && words(summary.null);
  const rival = shuffle
    ? `a ${shuffle}${windows}, which keeps ${summary.keeps}`
    : `${modelName(summary.null)}, which has no nights and no bursts`;
  const basis = `A rate is the share of events followed in that way within ${clock.duration(summary.delta)}. The null is ${rival}. It has ${count(summary.replicates, "replicate")}.`;
  return [
    h("p", summary.replicates > 1 ? verdicts : "One replicate is too few to judge by."),
    h("p.about", basis),
  ];
}

/** A row for each motif: the data's rate, and below it an interval for each simulated model. */
function intervals(names, observed, groups) {
  const rowOf = (k) => names.map((_, row) => row + (0.6 * k) / groups.length - 0.3);
  const common = { hoverinfo: "x+name", cliponaxis: false };
  const simulated = ({ name, colour, symbol = "x", mean, below, above }, k) =>
    dots(name, mean, rowOf(k + 1), colour, {
      ...common,
      size: 7,
      symbol,
      error_x: whiskers(above, below, colour),
    });
  const stripe = (_, row) => ({
    type: "rect",
    layer: "below",
    xref: "paper",
    x0: 0,
    x1: 1,
    y0: row - 0.46,
    y1: row + 0.46,
    fillcolor: "#f5f7f9",
    line: { width: 0 },
  });
  return plot(
    [
      dots("Data", observed, rowOf(0), INK, { ...common, symbol: "diamond", size: 9 }),
      groups.map(simulated),
    ],
    {
      xaxis: { title: "Share of events followed", tickformat: ".3~%", rangemode: "tozero" },
      yaxis: {
        tickvals: names.map((_, row) => row),
        ticktext: names.map(title),
        range: [names.length - 0.5, -0.5],
        showgrid: false,
        ticklabelstandoff: 6,
      },
      shapes: names.map(stripe),
    },
    names.length > 2 ? "tall" : "small",
  );
}

function ratesPanel(result, rates) {
  const group = (key) => {
    const spread = column(rates, `${key}_sd`).map((sd) => sd && 2 * sd);
    return { ...ROLES[key], mean: column(rates, `${key}_mean`), below: spread, above: spread };
  };
  const { model } = result.summary;
  const about = `${model ? "In the training window. " : ""}Means have two standard deviations either side.`;
  const groups = (model ? ["model", "null"] : ["null"]).map(group);
  return panel(
    result,
    "rates",
    { title: "Rates", about },
    intervals(column(rates, "motif"), column(rates, "observed"), groups),
  );
}

function forecastPanel(result, forecasts) {
  const byModel = [...Map.groupBy(forecasts, modelName)].map(([, rows]) => rows);
  const group = (rows, k) => ({
    ...(ROLES[rows[0].role] ?? { name: modelName(rows[0]), colour: CYCLE[4 + (k % 2)] }),
    ...(rows[0].role === "null" && { name: "Poisson" }),
    mean: column(rows, "mean"),
    below: rows.map((row) => row.mean - row.lower),
    above: rows.map((row) => row.upper - row.mean),
  });
  const chart =
    byModel.length > 0 &&
    intervals(column(byModel[0], "motif"), column(byModel[0], "observed"), byModel.map(group));
  const about =
    "In the test window, with 95% intervals. A forecast holds when the data lie inside.";
  return panel(result, "forecast", { title: "Forecasts", about }, chart);
}

/** A result of version 0.1.0 has no p-values, and one without a fit no model. */
function verdictsPanel(result, rates) {
  const share = (key, name) => ({
    key,
    title: name,
    show: (value) => (value === null ? number(value) : `${fixed(100 * value)}%`),
  });
  const z = (key) => ({ key, title: "z", show: (value) => fixed(value, 1) });
  const shown = [
    share("observed", "Data"),
    share("null_mean", "Null"),
    { key: "ratio", show: (value) => number(value) },
    z("null_z"),
    { key: "p_value", title: "Adjusted p", show: pValue },
    { key: "over_represented", title: "Over" },
    { key: "under_represented", title: "Under" },
    share("model_mean", "Model"),
    z("model_z"),
    { key: "reproduced" },
  ].filter(({ key }) => key in rates[0]);
  const about = [
    "p_value" in rates[0]
      ? "A motif is over- or under-represented when its p-value, adjusted for all the motifs tested, is at most 0.05."
      : "A motif is over-represented when z is above 2 against the null.",
    result.summary.model ? " It is reproduced when z is within ±2 against the model." : "",
  ].join("");
  return panel(
    result,
    "rates",
    { title: "Verdicts", about, noticed: [] },
    table([{ key: "motif", show: title }, ...shown], rates),
  );
}
