// What the page calls each kind of job, and the settings that its form shows first.
// Where a fit is optional, `onlyOnFit` names the settings that mean nothing without one.

import { title } from "./format.js";

export const KINDS = {
  fit: {
    name: "Fit",
    action: "Fit the models",
    common: [
      "split.fraction",
      "blocks",
      "subset.start",
      "subset.end",
      "subset.top_nodes",
      "subset.merge_gap",
    ],
  },
  motifs: {
    name: "Motif analysis",
    action: "Analyse motifs",
    common: ["null", "delta", "model", "replicates"],
    onlyOnFit: ["model", "also_forecast"],
  },
  shuffle: {
    name: "Shuffle",
    action: "Shuffle",
    common: ["method", "window", "replicates"],
  },
  replay: {
    name: "Raster and animation",
    action: "Draw it",
    common: ["model", "top_nodes", "start"],
  },
  reconstruct: {
    name: "Tie reconstruction",
    action: "Find the ties",
    common: ["prior", "process", "blocks", "calibration", "known_ties"],
  },
  effects: {
    name: "Effects",
    action: "Estimate the effects",
    common: ["effects", "timing", "choice", "half_life", "silent_nodes"],
  },
  recommend: {
    name: "Next partners",
    action: "Recommend",
    common: ["nodes", "top"],
  },
  predict: {
    name: "Prediction",
    action: "Predict",
    common: ["horizon", "after", "nodes", "level"],
  },
  unusual: {
    name: "Unusual activity",
    action: "Find what was unusual",
    common: ["period"],
  },
  simulate: {
    name: "Simulation",
    action: "Simulate",
    common: ["model", "window", "horizon", "times", "replicates"],
  },
};

export const kindTitle = (kind) => KINDS[kind]?.name ?? title(kind);
