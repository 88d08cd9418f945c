// How a way of forecasting fared on the data's own past, with the forecast itself at the end.

import { dots, line, plot, tip, whiskers } from "./charts.js";
import { BLUE, GREY, INK, VERMILION } from "./colours.js";
import { column, count, number, percent } from "./format.js";
import { panel } from "./result.js";

const factor = (error) => number(Math.exp(error));

function verdict(summary, trials) {
  const { backtest_error: own, last_period_error: rival, backtest_coverage, level } = summary;
  if (own === null) return "The model exploded at every earlier origin.";
  return (
    `Over ${count(trials, "earlier forecast")}, it was typically off by a factor of ${factor(own)}, ` +
    `and repeating the last period by ${factor(rival)}. Its ${percent(level)} intervals held ` +
    `${percent(backtest_coverage)} of the counts.`
  );
}

/** `ahead` is the real forecast, if any, as a row like the table's. Null without a backtest. */
export async function backtest(result, ahead, title = "How far to trust it") {
  if (!result.has("backtest")) return null;
  const { clock } = result;
  const rows = await result.rows("backtest");
  const x = (some) => some.map((row) => clock.x(row.end));
  const forecasts = (name, some, colour) =>
    dots(name, x(some), column(some, "expected"), colour, {
      error_y: whiskers(
        some.map((row) => row.upper - row.expected),
        some.map((row) => row.expected - row.lower),
        colour,
      ),
      hovertext: some.map((row) =>
        tip(
          clock.range(row.start, row.end),
          `Expected ${number(row.expected)} (${number(row.lower)} to ${number(row.upper)})`,
          `Observed ${number(row.observed)}`,
        ),
      ),
    });
  const seen = [...rows, ahead].filter((row) => row && row.observed !== null);
  const traces = [
    line("Last period", x(rows), column(rows, "last_period"), GREY, { dash: "dot", width: 1.5 }),
    line("Observed", x(seen), column(seen, "observed"), INK, { mode: "lines+markers" }),
    forecasts("Earlier forecasts", rows, BLUE),
    ahead && ahead.upper !== null && forecasts("This forecast", [ahead], VERMILION),
  ];
  const yaxis = { title: "Events in the horizon that ends here", rangemode: "tozero" };
  return panel(
    result,
    "backtest",
    { title, about: verdict(result.summary, rows.length) },
    plot(traces, { xaxis: clock.axis(), yaxis }),
  );
}
