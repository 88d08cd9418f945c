// A short account of the models, with their sources.

import { card, columns, figures, h, heading } from "../shared/dom.js";
import { session } from "../shared/session.js";

const formula = (text) => h("p.formula", text);
const pair = (name) => [name, h("sub", "ij")];

export function method() {
  const layers = (group) => {
    const described = session.catalog.layers[group].map((layer) => [layer.name, layer.description]);
    return figures(Object.fromEntries(described), "facts");
  };
  return [
    heading("Method", ["What the models assume, and how they are judged."]),
    card(
      { title: "When and who" },
      h(
        "p",
        "An event is one node acting on another at an instant. Among all processes that keep the overall rate through time and chosen totals for nodes and blocks, the one of greatest entropy splits in two [1]:",
      ),
      formula([pair("λ"), "(t) = G(t) · ", pair("p")]),
      h(
        "p",
        "The time layer G says when events happen, and the mark layer p says which pair takes part. Any time layer goes with any mark layer. Blocks are Louvain communities of the training events, or your own labels.",
      ),
    ),
    columns(
      card({ title: "Time layers" }, layers("time")),
      card({ title: "Mark layers" }, layers("marks")),
    ),
    columns(
      card(
        { title: "Excitation" },
        h(
          "p",
          "People also answer and repeat themselves, which fixed marks cannot express. An excitation lets each event make particular pairs likelier for a while. Motif excitation is Entempo's own extension: the time layer still says when, and the earlier events say who. Its rivals are network Hawkes models such as CHIP [3] and MULCH [4].",
        ),
        layers("excitation"),
      ),
      card(
        { title: "Judging a model" },
        h(
          "p",
          "Everything is fitted to the earlier events, and scored by its log-likelihood on the later ones, given all that came before each. AIC and BIC weigh the training likelihood against the number of parameters.",
        ),
        h(
          "p",
          "A share of the marks, kappa, is taken as uniform in the test window, so that a pair never seen before is possible. By default each mark layer gets the share that best predicts the last quarter of training. Simultaneous events never excite or follow one another.",
        ),
        h(
          "p",
          "A right time layer turns the gaps between events into uniform values, which the Kolmogorov–Smirnov (KS) test checks.",
        ),
      ),
    ),
    columns(
      card(
        { title: "Motifs" },
        h(
          "p",
          "A motif is an event and a follow-up that shares a node with it. Its rate is the share of events with such a follow-up within a time delta.",
        ),
        h(
          "p",
          "The null is a shuffle of the data, by default one that keeps its times and every pair's count. A motif is over- or under-represented when its p-value, adjusted for all the motifs tested, is at most 0.05, and reproduced when it is within two standard deviations of the model's rate.",
        ),
      ),
      card(
        { title: "Ties" },
        h(
          "p",
          "Each pair is either tied or not, and only its events are seen. Tied pairs interact at a higher rate. Expectation–maximisation estimates both rates and a probability of a tie for every pair, also those that never met [2].",
        ),
        h(
          "p",
          "The prior by blocks, and the processes for uneven and for bursty pairs, are Entempo's own additions.",
        ),
      ),
    ),
    card(
      { title: "Sources" },
      h(
        "ol.sources",
        h(
          "li",
          "Barucca, ",
          h("cite", "Maximum entropy temporal networks"),
          ", ",
          h("a", { href: "https://arxiv.org/abs/2509.02098" }, "arXiv:2509.02098"),
          ".",
        ),
        h(
          "li",
          h(
            "cite",
            "Latent Relational Point Process: Network Reconstruction from Discrete Event Data",
          ),
          ".",
        ),
        h("li", "CHIP, by Arastuie, Paul and Xu."),
        h("li", "MULCH, by Soliman and others."),
      ),
      h(
        "p.note",
        "This page uses only the public API, which the ",
        h("a", { href: "docs" }, "API reference"),
        " describes.",
      ),
    ),
  ];
}
