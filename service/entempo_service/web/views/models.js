// The comparison of a fit's models and layers.

import { switcher, toolbar } from "../shared/choices.js";
import { countAxis, dots, plot, tip } from "../shared/charts.js";
import { BLUE } from "../shared/colours.js";
import { badge, columns, h, live } from "../shared/dom.js";
import { column, count, fixed, number, pValue, sameModel, withError } from "../shared/format.js";
import { panel } from "../shared/result.js";
import { session } from "../shared/session.js";
import { browser, table } from "../shared/tables.js";
import { excitation } from "./excitation.js";
import { modelGrid } from "./model-grid.js";

const PLOTTED_SENDERS = 1000;
const SCORES = {
  test_loglik_per_event: {
    name: "Test likelihood",
    sign: 1,
    places: 3,
    about: "Log-likelihood for each test event: higher is better.",
  },
  delta_aic: {
    name: "ΔAIC",
    sign: -1,
    places: 0,
    about: "AIC above the lowest, on the training events: lower is better.",
  },
  delta_bic: {
    name: "ΔBIC",
    sign: -1,
    places: 0,
    about: "BIC above the lowest, on the training events: lower is better.",
  },
};
const LIKELIHOODS = [
  { key: "n_params", title: "Parameters" },
  { key: "train_loglik", title: "Training log-lik.", show: (value) => fixed(value, 1) },
  { key: "test_loglik", title: "Test log-lik.", show: (value) => fixed(value, 1) },
];

export async function models(fit) {
  const names = ["models", "time_layers", "mark_layers", "parameters"];
  const [all, times, marks, parameters] = await Promise.all(names.map((name) => fit.rows(name)));
  const replying = all.filter((model) => model.excitation === "reply");
  return Promise.all([
    comparison(fit, all),
    fit.has("follow_ups") &&
      excitation(
        fit,
        all.find((model) => model.excitation === "motifs"),
      ),
    timeLayers(fit, times),
    markLayers(fit, marks),
    replying.length > 0 && replies(fit, replying, parameters),
    fit.has("senders") && senders(fit),
  ]);
}

async function comparison(fit, all) {
  const options = Object.entries(SCORES).map(([key, { name }]) => [key, name]);
  const score = switcher("Score", "score", options.slice(fit.summary.test_events ? 0 : 1));
  const grid = await live([score], () => {
    const [key, { sign, places, about }] = [score.value, SCORES[score.value]];
    return [
      h("p.note", `${about} Darker cells rank higher.`),
      modelGrid(
        all,
        (model) => (model[key] === null ? null : sign * model[key]),
        (model) => fixed(model[key], places),
      ),
    ];
  });
  const about =
    "A model joins a time layer (when), a mark layer (who) and an excitation. Later jobs use the featured one by default.";
  return panel(fit, "models", { title: "All models", about }, toolbar(score), grid);
}

function layerColumn(group) {
  const describe = (name) =>
    session.catalog.layers[group].find((layer) => layer.name === name)?.description;
  return {
    key: "layer",
    show: (name, { form }) => [name, form !== "conditional" && h("small.gloss", describe(name))],
  };
}

function timeLayers(fit, rows) {
  const ks = [
    { key: "ks_statistic", title: "KS statistic", show: (value) => fixed(value, 3) },
    { key: "ks_p", title: "KS p", show: pValue },
  ];
  return panel(
    fit,
    "time_layers",
    { title: "Time layers", about: "When events happen." },
    table([layerColumn("time"), ...LIKELIHOODS, ...ks], rows),
  );
}

function markLayers(fit, rows) {
  const more = [
    { key: "expected_pairs", show: (value) => fixed(value, 0) },
    { key: "converged", show: (converged) => (converged ? "yes" : badge("no", "bad")) },
  ];
  const forms = fit.summary.directed
    ? " The conditional form goes with per-sender time layers."
    : "";
  const about = `Who takes part. Training has ${count(rows[0].observed_pairs, "distinct pair")}.${forms}`;
  return panel(
    fit,
    "mark_layers",
    { title: "Mark layers", about },
    table([layerColumn("marks"), { key: "form" }, ...LIKELIHOODS, ...more], rows),
  );
}

function replies(fit, replying, parameters) {
  const show = (model) => {
    const rho = parameters.find((row) => row.name === "rho" && sameModel(row, model));
    const gain = model.excitation_gain_per_event;
    return [
      `${gain > 0 ? "+" : ""}${fixed(gain, 3)}`,
      h("small", `ρ ${withError(rho?.estimate, rho?.std_error)}`),
    ];
  };
  const about =
    "What replies add to the log-likelihood of each test event, and ρ, the mean number of replies to an event, with its standard error.";
  const grid = modelGrid(replying, (model) => model.excitation_gain_per_event, show);
  return panel(
    fit,
    "models",
    {
      title: "Gains from replies",
      about,
      noticed: ["parameters"],
      filter: () => "excitation:eq:reply",
    },
    grid,
  );
}

async function senders(fit) {
  const { clock } = fit;
  const delay = (beta) => clock.duration(beta && 1 / beta);
  const bursty = await fit.rows("senders", { filter: "process:eq:hawkes", limit: PLOTTED_SENDERS });
  const hovertext = bursty.map((row) =>
    tip(
      row.node,
      `${count(row.train_events, "event")}, η ${number(row.eta)}`,
      `Mean delay ${delay(row.beta)}`,
    ),
  );
  const trace = dots("Senders", column(bursty, "train_events"), column(bursty, "eta"), BLUE, {
    size: 6,
    opacity: 0.6,
    hovertext,
  });
  const layout = {
    xaxis: countAxis("Training events sent"),
    yaxis: { title: "η: events set off by each", range: [0, 1.02] },
  };
  const shown = [
    { key: "node", title: "Sender" },
    { key: "train_events", title: "Events" },
    { key: "process" },
    { key: "eta", title: "η", show: (eta) => fixed(eta) },
    { key: "beta", title: "Mean delay", show: delay },
  ];
  const rows = h("div", await browser(fit, "senders", shown, { limit: 8 }));
  const cut =
    bursty.length === PLOTTED_SENDERS
      ? ` The chart shows the ${number(PLOTTED_SENDERS)} busiest Hawkes senders.`
      : "";
  const about = `Each sender's own fit. One with few events, or with no bursts, has a constant rate.${cut}`;
  return panel(
    fit,
    "senders",
    { title: "Senders", about },
    bursty.length ? columns(plot([trace], layout), rows) : rows,
  );
}
