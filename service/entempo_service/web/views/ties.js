// A reconstruction of ties: the network, the most probable pairs, and the fit.

import { iterationAxis, line, plot } from "../shared/charts.js";
import { BLUE } from "../shared/colours.js";
import { card, columns, figures, note } from "../shared/dom.js";
import { column, count, fixed, number, percent } from "../shared/format.js";
import { noticesOn } from "../shared/notices.js";
import { panel } from "../shared/result.js";
import { browser } from "../shared/tables.js";
import { tieChecks } from "./tie-checks.js";
import { tieNetwork } from "./tie-network.js";
import { tieReliability } from "./tie-reliability.js";

const FIRST_ROWS = { limit: 10 };

export async function ties(result) {
  const { summary, clock } = result;
  if (!summary.separated && !summary.calibrated) {
    return [
      card(
        { title: "No network could be recovered" },
        noticesOn(result, null, "ties", "parameters"),
      ),
      await tieChecks(result),
    ];
  }
  const shown = [
    { key: "source", title: "Node" },
    { key: "target", title: "Node" },
    { key: "events" },
    { key: "probability", show: (p) => fixed(p, 3) },
    { key: "log_odds", show: (odds) => fixed(odds, 1) },
  ];
  const pairs = async (name, title, about, noticed) =>
    panel(result, name, { title, about, noticed }, await browser(result, name, shown, FIRST_ROWS));
  const [trace, picture, met, unmet, asked, reliability, checks] = await Promise.all([
    result.rows("trace"),
    tieNetwork(result),
    pairs("ties", "Most probable ties", "Among the pairs that met.", []),
    result.has("candidates") &&
      pairs("candidates", "Likeliest unseen ties", "Among the pairs that never met."),
    result.job.params.pairs && pairs("asked", "Pairs that you asked about"),
    tieReliability(result),
    tieChecks(result),
  ]);
  const facts = {
    Model: `${summary.separated ? `${summary.prior} prior` : "one state"}, ${summary.process} process`,
    "Rate of a tied pair": summary.separated && clock.rate(summary.rate_tied),
    "Rate of an untied pair": summary.separated && clock.rate(summary.rate_untied),
    Converged:
      summary.separated &&
      `${summary.converged ? "yes" : "no"}, after ${count(summary.iterations, "iteration")}`,
    "Log-likelihood": fixed(summary.loglik, 1),
    AIC: fixed(summary.aic, 1),
    BIC: fixed(summary.bic, 1),
    [summary.calibration === "survey" ? "AUC, cross-validated" : "AUC against known ties"]:
      "auc" in summary && fixed(summary.auc, 3),
    "Brier score": "brier" in summary && fixed(summary.brier, 3),
    "Log loss": "log_loss" in summary && fixed(summary.log_loss, 3),
  };
  return [
    figures({
      "Expected ties": fixed(summary.expected_ties, 0),
      "Of all pairs": percent(summary.expected_ties / summary.possible_pairs || summary.p),
      "Pairs that met": number(summary.pairs),
      Nodes: number(summary.nodes),
    }),
    summary.meaning && note(summary.meaning),
    picture,
    unmet ? columns(met, unmet) : met,
    asked,
    columns(
      reliability,
      panel(
        result,
        "trace",
        { title: "The fit", noticed: ["parameters"] },
        figures(facts, "facts"),
        trace.length > 1 && climb(trace),
      ),
    ),
    checks,
  ];
}

function climb(trace) {
  const curve = line("Objective", column(trace, "iteration"), column(trace, "objective"), BLUE, {
    mode: "lines+markers",
  });
  return plot(
    [curve],
    { xaxis: iterationAxis(trace.length), yaxis: { title: "Objective" } },
    "small",
  );
}
