// A fit at a glance: what was found, and activity through time.

import { line, plot, rule, steps } from "../shared/charts.js";
import { BLUE, CYCLE, GREY, PALE, VERMILION } from "../shared/colours.js";
import { card, figures, h } from "../shared/dom.js";
import {
  column,
  count,
  fixed,
  highest,
  modelName,
  networkKind,
  number,
  percent,
  sameModel,
  sum,
  words,
} from "../shared/format.js";
import { motifMeaning } from "../shared/motif-shapes.js";
import { notices } from "../shared/notices.js";
import { panel } from "../shared/result.js";

const TABLES = ["activity", "models", "parameters", "mark_layers", "follow_ups"];
const PLAINEST = { time: "poisson", marks: "uniform", excitation: "none" };
const RATES = {
  hawkes: { colour: BLUE, width: 1.5 },
  poisson: { colour: VERMILION, dash: "dash" },
};

export async function overview(fit) {
  const { summary, clock } = fit;
  const found = Object.fromEntries(
    await Promise.all(TABLES.map(async (name) => [name, await fit.rows(name)])),
  );
  const sentences = [bestModel, bursts, followUps, structure]
    .map((say) => say(found, fit))
    .filter(Boolean);
  return [
    figures({
      Events: number(summary.events),
      Nodes: number(summary.nodes),
      Pairs: number(summary.pairs),
      Span: clock.duration(summary.span),
      Watched:
        summary.periods > 1 &&
        `${clock.duration(summary.observed_span)} in ${count(summary.periods, "period")}`,
      Network: networkKind(summary),
      "Training events": number(summary.train_events),
      "Test events": number(summary.test_events),
    }),
    activity(fit, found.activity),
    card(
      { title: "What was found" },
      h(
        "ul.findings",
        sentences.map(([lead, rest]) => h("li", h("strong", lead), " ", rest)),
      ),
      notices(fit.notices.filter(qualifiesFindings)),
    ),
  ];
}

/** The instability of a model that is not the best is left to the Models view. */
function qualifiesFindings({ table, code, minor }) {
  if (minor) return false;
  if (code === "eta_at_bound") return table === "parameters";
  return [null, "activity", "models", "follow_ups"].includes(table) && code !== "unstable_model";
}

function activity(fit, bins) {
  const { clock, summary } = fit;
  const edges = clock.edges(bins);
  const middles = bins.map((bin) =>
    clock.position((clock.tick(bin.start) + clock.tick(bin.end)) / 2),
  );
  const layers = fit.tables.activity.columns.filter(
    (key) => key.startsWith("expected_") && bins[0][key] !== null,
  );
  const expected = (key, k) => {
    const layer = key.slice("expected_".length);
    const { colour, ...style } = RATES[layer] ?? {
      colour: CYCLE[1 + (k % 5)],
      visible: "legendonly",
    };
    return line(layer, middles, column(bins, key), colour, {
      ...style,
      legendrank: layer in RATES ? 2 : 3,
    });
  };
  const observed = steps("Observed", edges, column(bins, "observed"), GREY, {
    width: 0,
    fill: "tozeroy",
    fillcolor: PALE,
    legendrank: 1,
  });
  const width = clock.usualLength(bins);
  const layout = {
    xaxis: { ...clock.axis(), range: [edges[0], edges.at(-1)], showgrid: false },
    yaxis: { title: "Events in a bin", rangemode: "tozero", hoverformat: ",.1~f" },
    hovermode: "x unified",
    ...(summary.test_events > 0 && rule(clock.x(summary.split_time), "Test")),
  };
  const about = `Counted on the server in ${bins.length} bins of about ${width}; those at the ends and at the split may be shorter. The lines are what each time layer expects, given the events so far. The legend switches them on and off.`;
  return panel(
    fit,
    "activity",
    { title: "Activity through time", about },
    plot([observed, layers.map(expected)], layout),
  );
}

// Each finding is a short claim and its evidence, or nothing where the fit cannot say.

function bestModel({ models }, { summary }) {
  const best = models.find((model) => model.best);
  const featured = best.featured
    ? ""
    : ` Later jobs use ${modelName(summary.featured)} unless told otherwise.`;
  if (models.length === 1) return [`One model was fitted: ${modelName(best)}.`, ""];
  if (!summary.test_events)
    return [
      `${modelName(best)} fits best.`,
      `It has the lowest AIC of ${models.length} models.${featured}`,
    ];
  const plainest = models.find((model) => sameModel(model, PLAINEST))?.test_loglik_per_event;
  const against =
    plainest && !sameModel(best, PLAINEST)
      ? `, against ${fixed(plainest)} for random pairs at a constant rate`
      : "";
  const evidence = `Its log-likelihood for each test event is ${fixed(best.test_loglik_per_event)}${against}.`;
  const unstable = best.stable ? "" : " It is unstable, so its simulations may grow without bound.";
  return [
    `Of ${models.length} models, ${modelName(best)} predicts best.`,
    evidence + unstable + featured,
  ];
}

function bursts({ parameters }, { clock }) {
  const hawkes = parameters.filter((row) => row.time === "hawkes" && row.marks === null);
  const [eta, beta] = ["eta", "beta"].map(
    (name) => hawkes.find((row) => row.name === name)?.estimate,
  );
  if (!hawkes.length) return null;
  if (!eta)
    return ["There is no sign of bursts.", "The Hawkes layer does no better than a constant rate."];
  const evidence = `In the Hawkes layer each event sets off ${eta > 0.999 ? "almost 1" : number(eta)} more on average, after a mean delay of ${clock.duration(1 / beta)}.`;
  return [eta < 0.2 ? "Events cluster a little in time." : "Events come in bursts.", evidence];
}

function followUps({ follow_ups: motifs, models }, { clock }) {
  const strongest = highest(motifs, "mean_follow_ups");
  if (strongest?.mean_follow_ups > 0) {
    const { motif, mean_follow_ups: mean, median_delay: delay } = strongest;
    return [
      `The motif model reads ${percent(sum(column(motifs, "share_of_events")))} of training events as follow-ups.`,
      `The commonest kind is ${words(motif)} (${motifMeaning(motif)}): ${number(mean, 2)} for each event, half of them within ${clock.duration(delay)}.`,
    ];
  }
  const gain = highest(
    models.filter((model) => model.excitation === "reply"),
    "test_loglik",
  )?.excitation_gain_per_event;
  return (
    gain > 0.001 && [
      "Replies help to predict.",
      `They add ${number(gain, 2)} to the best reply model's log-likelihood for each test event.`,
    ]
  );
}

function structure({ mark_layers: layers }, { summary }) {
  const best = highest(
    layers.filter((layer) => layer.form === "joint"),
    "test_loglik",
  );
  const how = summary.block_method === "labels" ? "Your labels give" : "Louvain finds";
  const marks = best
    ? ` Of the mark layers alone, ${best.layer} scores highest on the test events.`
    : "";
  return [
    `${how} ${count(summary.blocks, "block")} of nodes.`,
    `Their modularity is ${fixed(summary.modularity)}.${marks}`,
  ];
}
