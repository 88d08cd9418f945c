// Each step of a fit, with its settings, its numbers and how it converged.

import { menu, toolbar } from "../shared/choices.js";
import { iterationAxis, line, plot } from "../shared/charts.js";
import { BLUE } from "../shared/colours.js";
import { badge, card, columns, figures, h, live } from "../shared/dom.js";
import {
  capital,
  column,
  fixed,
  modelName,
  number,
  sum,
  title,
  withError,
} from "../shared/format.js";
import { subsetText } from "../shared/jobs.js";
import { noticesOn } from "../shared/notices.js";
import { panel } from "../shared/result.js";
import { table } from "../shared/tables.js";

const spelled = (name) => name.replaceAll(" x ", " × ");

export async function fitting(fit) {
  const [steps, traces, parameters] = await Promise.all(
    ["steps", "traces", "parameters"].map((name) => fit.rows(name)),
  );
  const { summary, clock, job } = fit;
  const data = figures(
    {
      Subset: subsetText(job.params.subset, clock),
      Training: `${number(summary.train_events)} events, ${clock.range(summary.start_time, summary.split_time)}`,
      Test: summary.test_events
        ? `${number(summary.test_events)} events, until ${clock.label(summary.end_time)}`
        : "None",
      Blocks: `${number(summary.blocks)}, from ${summary.block_method}, with modularity ${fixed(summary.modularity)}`,
      Kappa:
        job.params.kappa === "auto"
          ? "Chosen for each mark layer, by validation within training"
          : `${number(summary.kappa)} of the test window's marks are taken as uniform`,
      "Time taken": `${number(sum(column(steps, "seconds")), 2)} s`,
    },
    "facts",
  );
  return [
    columns(
      card({ title: "What was fitted" }, data, noticesOn(fit, null)),
      traces.length > 0 && (await convergence(fit, steps, traces)),
    ),
    panel(
      fit,
      "steps",
      {
        title: "Steps",
        about: "In the order in which they ran. Rates are in the data's time unit.",
        noticed: ["parameters"],
      },
      stepTable(steps, parameters),
    ),
  ];
}

function stepTable(steps, parameters) {
  const owner = (row) => (row.marks === null ? row.time : modelName(row));
  const estimates = ({ name }) =>
    parameters
      .filter((row) => owner(row) === spelled(name) && !/^rate_\d/.test(row.name))
      .map((row) => h("span.term", `${row.name} ${withError(row.estimate, row.std_error)}`));
  const settings = (text) =>
    text
      .split(", ")
      .filter(Boolean)
      .map((term) => h("span.term", term));
  return table(
    [
      { key: "step", title: "#" },
      { title: "Step", show: (step) => [spelled(step.name), h("small", capital(step.stage))] },
      { key: "settings", show: settings },
      { title: "Estimates", show: estimates },
      { key: "iterations", show: (iterations) => iterations || "" },
      {
        title: "Converged",
        show: (step) =>
          step.converged ? step.iterations > 0 && badge("yes", "good") : badge("no", "bad"),
      },
      { key: "seconds", show: (seconds) => fixed(seconds, 3) },
    ],
    steps,
  );
}

async function convergence(fit, steps, traces) {
  const traced = steps.filter((step) => traces.some((row) => row.step === step.step));
  const step = menu(
    "Step",
    "step",
    traced.map((row) => [String(row.step), spelled(row.name)]),
    String(traced.at(-1).step),
  );
  const chart = await live([step], () => {
    const rows = traces.filter((row) => String(row.step) === step.value);
    const measure = rows[0].measure.replace("loglik", "log-likelihood");
    const trace = line(title(measure), column(rows, "iteration"), column(rows, "value"), BLUE, {
      mode: "lines+markers",
    });
    const scale = measure.includes("error") && { type: "log", exponentformat: "power" };
    return plot(
      [trace],
      { xaxis: iterationAxis(rows.length), yaxis: { title: title(measure), ...scale } },
      "small",
    );
  });
  const filter = () => `step:eq:${step.value}`;
  return panel(fit, "traces", { title: "Convergence", filter }, toolbar(step), chart);
}
