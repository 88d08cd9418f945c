// Whether tie probabilities hold: what was predicted, against the share that proved tied.

import { diagonal, line, plot, tip } from "../shared/charts.js";
import { BLUE, INK } from "../shared/colours.js";
import { column, count, percent } from "../shared/format.js";
import { panel } from "../shared/result.js";

export async function tieReliability(result) {
  if (!result.has("reliability")) return null;
  const rows = await result.rows("reliability");
  const surveyed = result.summary.calibration === "survey";
  const curves = [
    ["other_half", "The other half of the log", BLUE],
    ["known_ties", surveyed ? "The survey, cross-validated" : "Known ties", INK],
  ].map(([against, name, colour]) => {
    const bands = rows.filter((row) => row.against === against);
    const hovertext = bands.map(({ pairs, predicted, observed }) =>
      tip(count(pairs, "pair"), `Predicted ${percent(predicted)}`, `Tied ${percent(observed)}`),
    );
    const size = bands.map(({ pairs }) => 4 + 2 * Math.log10(1 + pairs));
    const style = { mode: "lines+markers", marker: { size }, hovertext, hoverinfo: "text" };
    const points = [column(bands, "predicted"), column(bands, "observed")];
    return bands.length > 0 && line(name, ...points, colour, style);
  });
  const range = [-0.03, 1.03];
  const layout = {
    showlegend: true,
    xaxis: { title: "Probability given", range },
    yaxis: { title: "Share that proved tied", range },
  };
  const about =
    "On the dotted line, a probability means what it says. Larger dots hold more pairs.";
  const chart = plot([diagonal(0, 1), curves], layout);
  return panel(result, "reliability", { title: "Reliability", about }, chart);
}
