// Checks of a fit: its timing, and whom it expects to meet.

import { menu, named, toolbar } from "../shared/choices.js";
import { countAxis, diagonal, dots, line, plot, quantilePlot, tip } from "../shared/charts.js";
import { BLUE, CYCLE, INK, VERMILION } from "../shared/colours.js";
import { columns, h, live, note } from "../shared/dom.js";
import { followUp } from "../shared/follow-up.js";
import {
  column,
  distinct,
  fixed,
  largest,
  number,
  pValue,
  smallest,
  title,
} from "../shared/format.js";
import { panel } from "../shared/result.js";

const GAPS = {
  title: "Gaps between events",
  about:
    "The gap densities of each time layer come from simulations, which the motif analysis runs.",
};

export async function diagnostics(fit, dataset) {
  const names = ["quantiles", "time_layers", "degrees"];
  const [quantiles, layers, degrees] = await Promise.all(names.map((name) => fit.rows(name)));
  return Promise.all([
    rescaledTimes(fit, quantiles, layers),
    marks(fit, degrees),
    followUp(fit, dataset, "motifs", GAPS, gaps),
  ]);
}

function rescaledTimes(fit, quantiles, layers) {
  const part = ({ layer, ks_statistic: statistic, ks_p: p }) => {
    const rows = quantiles.filter((row) => row.layer === layer);
    const caption = h(
      "figcaption",
      h("strong", layer),
      h("span", `KS ${fixed(statistic, 3)}, p ${pValue(p)}`),
    );
    return h(
      "figure",
      caption,
      rows.length ? quantilePlot(rows, BLUE) : note("Too few events to test."),
    );
  };
  const about =
    "Under a right time layer the rescaled gaps are uniform, and the curve stays in the grey 95% band of the KS test. Each has its own scale, and is thinned to about 200 points.";
  const options = { title: "Rescaled times", about, noticed: ["quantiles", "time_layers"] };
  return panel(fit, "quantiles", options, h("div.multiples", layers.map(part)));
}

/** Expected against observed on logarithmic axes, where zeros have no place. */
function agreement(groups, label, noun) {
  const shown = groups.map(({ rows, ...rest }) => ({
    ...rest,
    rows: rows.filter((row) => row.observed > 0 && row.expected > 0),
  }));
  const values = shown.flatMap(({ rows }) => rows.flatMap((row) => [row.observed, row.expected]));
  const trace = ({ name, rows }, k) => {
    const hovertext = rows.map((row) =>
      tip(
        label(row),
        `${name}: ${number(row.observed)} observed, ${number(row.expected)} expected`,
      ),
    );
    const style = {
      size: rows.length > 400 ? 4 : 6,
      opacity: 0.5,
      symbol: k ? "diamond" : "circle",
      hovertext,
    };
    return dots(
      name,
      column(rows, "observed"),
      column(rows, "expected"),
      k ? VERMILION : BLUE,
      style,
    );
  };
  const layout = {
    xaxis: countAxis(`Observed ${noun}`),
    yaxis: countAxis(`Expected ${noun}`),
    showlegend: groups.length > 1,
  };
  return plot([diagonal(smallest(values), largest(values)), shown.map(trace)], layout);
}

async function marks(fit, degrees) {
  const layer = menu(
    "Mark layer",
    "layer",
    named(distinct(degrees, "layer")),
    fit.summary.featured.marks,
  );
  const byNode = await live([layer], () => {
    const rows = degrees.filter((row) => row.layer === layer.value);
    const groups = distinct(rows, "measure").map((key) => ({
      name: title(key),
      rows: rows.filter((row) => row.measure === key),
    }));
    return agreement(groups, (row) => row.node, "partners");
  });
  const filter = () => `layer:eq:${layer.value}`;
  const byBlock = await live([layer], async () => {
    const rows = await fit.rows("block_totals", { filter: filter() });
    const label = (row) =>
      `Block ${row.source_block} ${fit.summary.directed ? "to" : "with"} block ${row.target_block}`;
    return agreement([{ name: "Events", rows }], label, "events");
  });
  const degreeText =
    "Each node's distinct partners in training, if it has any. Above the line, the layer spreads its events over too many.";
  const blockText =
    "Training events between each pair of blocks that has any. The layers with blocks match these by design.";
  return [
    toolbar(layer),
    columns(
      panel(
        fit,
        "degrees",
        { title: "Degrees", about: degreeText, noticed: ["degrees", "nodes"], filter },
        byNode,
      ),
      panel(fit, "block_totals", { title: "Block totals", about: blockText, filter }, byBlock),
    ),
  ];
}

async function gaps(result) {
  const { clock } = result;
  const all = await result.rows("gaps");
  const layers = distinct(all, "layer").map((layer) => all.filter((row) => row.layer === layer));
  const curve = (name, rows, key, colour, style) => {
    const middles = rows.map(({ lower, upper }) => (lower ? Math.sqrt(lower * upper) : upper / 2));
    const hovertext = rows.map((row) =>
      tip(name, `${clock.duration(row.lower)} to ${clock.duration(row.upper)}`, number(row[key])),
    );
    return line(
      name,
      middles,
      rows.map((row) => row[key] || null),
      colour,
      { ...style, hovertext, hoverinfo: "text" },
    );
  };
  const traces = layers.length && [
    curve("Data", layers[0], "observed", INK, { mode: "lines+markers" }),
    curve("Whole model", layers[0], "model", BLUE, { width: 2.5 }),
    layers.map((rows, k) =>
      curve(rows[0].layer, rows, "simulated", CYCLE[1 + (k % 5)], {
        width: 1.5,
        dash: k % 2 ? "dash" : "dot",
      }),
    ),
  ];
  const layout = {
    xaxis: clock.durationAxis("Gap"),
    yaxis: { title: `Density, per ${clock.unit}`, type: "log", exponentformat: "power" },
  };
  const about =
    "Gaps between consecutive training events, in bins that double, beside simulations of each time layer alone and of the whole model.";
  return panel(
    result,
    "gaps",
    { title: GAPS.title, about },
    traces ? plot(traces, layout, "tall") : note("There are no gaps to show."),
  );
}
