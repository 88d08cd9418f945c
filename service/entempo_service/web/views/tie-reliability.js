// Whether tie probabilities hold: what was predicted, against the share that proved tied.

import { diagonal, line, plot, tip, whiskers } from "../shared/charts.js";
import { BLUE, INK, faded } from "../shared/colours.js";
import { column, count, percent } from "../shared/format.js";
import { panel } from "../shared/result.js";

const Z_SQUARED = 1.96 ** 2;

/** Wilson's 95% intervals, since a band of a few pairs strays far by chance. */
function margins(bands, colour) {
  const reach = (side) =>
    bands.map(({ pairs, observed }) => {
      const half = Math.sqrt(Z_SQUARED * (pairs * observed * (1 - observed) + Z_SQUARED / 4));
      return (half + side * Z_SQUARED * (0.5 - observed)) / (pairs + Z_SQUARED);
    });
  return { ...whiskers(reach(1), reach(-1), faded(colour, 0.4)), width: 0 };
}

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
    const error_y = margins(bands, colour);
    const points = [column(bands, "predicted"), column(bands, "observed")];
    return bands.length > 0 && line(name, ...points, colour, { ...style, error_y });
  });
  const range = [-0.03, 1.03];
  const layout = {
    showlegend: true,
    xaxis: { title: "Probability given", range },
    yaxis: { title: "Share that proved tied", range },
  };
  const about =
    "On the dotted line, a probability means what it says. Larger dots hold more pairs, and the bars are 95% intervals.";
  const chart = plot([diagonal(0, 1), curves], layout);
  return panel(result, "reliability", { title: "Reliability", about }, chart);
}
