// Whether the model of ties could have produced the events.

import { dots, plot, quantilePlot, whiskers } from "../shared/charts.js";
import { BLUE, INK } from "../shared/colours.js";
import { badge, h, note } from "../shared/dom.js";
import { column, number, pValue } from "../shared/format.js";
import { notices } from "../shared/notices.js";
import { panel } from "../shared/result.js";

const REJECTED = 0.01;
const CHECKS = {
  pair_counts: {
    title: "Events of a pair",
    chart: (rows) =>
      histogram(rows, "events", "Events", { title: "Pairs", type: "log", exponentformat: "power" }),
  },
  degrees: {
    title: "Partners of a node",
    chart: (rows) => histogram(rows, "degree", "Partners", { title: "Nodes" }),
  },
  rescaled_times: { title: "Rescaled times", chart: (rows) => quantilePlot(rows, BLUE) },
};

const NAMES = new RegExp(Object.keys(CHECKS).join("|"), "g");

const byTitles = (notice) => ({
  ...notice,
  message: notice.message.replace(NAMES, (name) => `“${CHECKS[name].title}”`),
});

export async function tieChecks(result) {
  const check = async ({ test, p_value: p }) => {
    const [{ title, chart }, rows] = [CHECKS[test], await result.rows(test)];
    const about = p !== null && [
      `p ${pValue(p)} `,
      p < REJECTED ? badge("rejected", "bad") : badge("not rejected", "good"),
    ];
    return panel(
      result,
      test,
      { title, about },
      rows.length ? chart(rows) : note("Too few events to test."),
    );
  };
  const checks = await Promise.all((await result.rows("goodness_of_fit")).map(check));
  return [
    h("h2.part", "Fit checks"),
    notices(result.notices.filter(({ table }) => table === "goodness_of_fit").map(byTitles)),
    h("div.multiples", checks),
  ];
}

function histogram(rows, key, name, yaxis) {
  const label = ({ [`${key}_from`]: from, [`${key}_to`]: to }) =>
    number(from) + (to === from ? "" : to === null ? "+" : `–${number(to)}`);
  const x = rows.map(label);
  const spread = whiskers(
    rows.map((row) => row.upper - row.expected),
    rows.map((row) => row.expected - row.lower),
    BLUE,
  );
  const traces = [
    dots("Data", x, column(rows, "observed"), INK, { symbol: "diamond", size: 6 }),
    dots("Model, 95%", x, column(rows, "expected"), BLUE, { size: 5, error_y: spread }),
  ];
  return plot(
    traces,
    {
      xaxis: { title: name, type: "category", nticks: 4, tickangle: 0, showgrid: false },
      yaxis,
      hovermode: "x unified",
    },
    "small",
  );
}
