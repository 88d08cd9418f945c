// The data, a model and its null, played side by side on one layout.

import { menu, named, toolbar } from "../shared/choices.js";
import { plot, steps } from "../shared/charts.js";
import { SERIES, blockColours } from "../shared/colours.js";
import { button, h, live } from "../shared/dom.js";
import { column, modelName, title } from "../shared/format.js";
import { panel } from "../shared/result.js";
import { leaving, place, remember } from "../shared/route.js";
import { Stage } from "./stage.js";

const POSITIONS = 1000;
const EVENTS_IN_WINDOW = [10, 40, 160];
const SECONDS_TO_FADE = 1.5;
const GUTTERS = { l: 56, r: 12, t: 30, b: 56 };

export async function animation(result) {
  const { summary, clock } = result;
  const [nodes, timeline] = await Promise.all([result.rows("nodes"), result.rows("timeline")]);
  const colours = blockColours(nodes);
  const cast = nodes.map((node) => ({ ...node, colour: colours.of(node.block) }));
  const stage = (series) =>
    new Stage(
      SERIES[series].name,
      summary[series] ? modelName(summary[series]) : "as observed",
      cast,
      summary.directed,
    );
  const stages = new Map(Object.keys(SERIES).map((series) => [series, stage(series)]));
  // Two-mode data, for one, can have no reply to highlight.
  const seen = summary.motifs.filter((name) => timeline.some((bin) => bin[name] > 0));
  const offered = named(seen.length ? seen : summary.motifs, title);
  const motif = menu("Highlight", "motif", offered, "reciprocity");
  const player = new Player(result, [...stages.values()]);

  const counts = await live([motif], async () => {
    const chosen = motif.value;
    const rows = await result.rows("events", { columns: `series,source,target,time,${chosen}` });
    if (chosen !== motif.value) return null;
    const event = (row) => ({
      source: row.source,
      target: row.target,
      tick: clock.tick(row.time),
      completes: row[chosen],
    });
    for (const [series, each] of stages)
      each.load(rows.filter((row) => row.series === series).map(event));
    player.draw();
    return countChart(result, timeline, chosen);
  });
  player.start();

  const about = `A thick orange ${summary.directed ? "arrow" : "line"} completes the chosen motif within ${clock.duration(summary.delta)} of an earlier event, shown or not. Nodes are placed and sized by their training events.`;
  const scrubber = h("div.scrubber", counts, player.slider);
  Object.assign(player.slider.style, {
    left: `${GUTTERS.l}px`,
    top: `${GUTTERS.t}px`,
    width: `calc(100% - ${GUTTERS.l + GUTTERS.r}px)`,
    height: `calc(100% - ${GUTTERS.t + GUTTERS.b}px)`,
  });
  return [
    panel(
      result,
      "events",
      { title: "Animation", about, noticed: [] },
      toolbar(player.toggle, player.time, motif, player.memory, player.speed),
      h(
        "div.stages",
        [...stages.values()].map((each) => each.node),
      ),
      colours.legend,
    ),
    panel(
      result,
      "timeline",
      {
        title: "Timeline",
        about:
          "Events that complete the chosen motif. Drag along the chart, or use the arrow keys on it, to move the clock.",
        noticed: [null, "nodes", "events"],
      },
      scrubber,
    ),
  ];
}

function countChart({ clock }, timeline, motif) {
  const traces = Object.entries(SERIES).map(([series, { name, colour, dash }]) => {
    const bins = timeline.filter((row) => row.series === series);
    return steps(name, clock.edges(bins), column(bins, motif), colour, { dash, width: 1.5 });
  });
  const { x } = traces[0];
  const fixed = { fixedrange: true, automargin: false };
  const xaxis = { ...clock.axis(), ...fixed, range: [x[0], x.at(-1)] };
  const yaxis = { ...fixed, title: "Completions", rangemode: "tozero" };
  return plot(traces, { xaxis, yaxis, margin: { ...GUTTERS, autoexpand: false } }, "small");
}

/** The clock, which runs from 0 to 1 over the animated stretch, and its controls. */
class Player {
  constructor({ summary, clock }, stages) {
    Object.assign(this, { clock, stages, playing: false, at: null });
    this.first = clock.tick(summary.animation_start);
    this.length = clock.tick(summary.animation_end) - this.first;
    this.toggle = button("Play", () => this.play(!this.playing), { tone: "primary.play" });
    this.time = h("span.clock");
    this.speed = menu(
      "Speed",
      "speed",
      named(["0.25", "1", "4", "16"], (factor) => `${factor}×`),
      "1",
    );
    const oninput = () => this.draw(this.slider.value / POSITIONS);
    const onchange = () => remember("at", this.at);
    this.slider = h("input", {
      type: "range",
      max: POSITIONS,
      "aria-label": "Time",
      oninput,
      onchange,
    });
  }

  /** Once the events are loaded: fit the window to their density, and open amid the data. */
  start() {
    const { ticks } = this.stages[0];
    const share = (events) => events / Math.max(ticks.length, 4 * EVENTS_IN_WINDOW.at(-1));
    const options = EVENTS_IN_WINDOW.map((events) => [
      String(events),
      this.clock.duration(this.clock.length(share(events) * this.length)),
    ]);
    this.memory = menu("Window", "window", options, "40");
    this.memory.listen(() => this.draw());
    this.window = () => share(Number(this.memory.value));
    const middle = (ticks[ticks.length >> 1] - this.first) / this.length;
    this.at = Number(place().query.get("at") ?? middle) || 0;
    new ResizeObserver(() => this.draw()).observe(this.stages[0].canvas);
  }

  draw(at = this.at) {
    if (at === null) return;
    this.at = Math.min(Math.max(at, 0), 1);
    const now = this.first + this.at * this.length;
    for (const stage of this.stages) stage.draw(now, this.window() * this.length);
    this.slider.value = this.at * POSITIONS;
    this.time.textContent = this.slider.ariaValueText =
      this.clock.tickLabel(now, "medium") + this.clock.zone;
  }

  play(playing) {
    this.playing = playing;
    this.toggle.textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.frame);
    if (!playing) return remember("at", this.at);
    if (this.at === 1) this.at = 0;
    const signal = leaving();
    let before;
    const advance = (now) => {
      if (signal.aborted) return;
      // A hidden tab gets no frames, and should not leap ahead on its return.
      const seconds = Math.min(now - (before ?? now), 100) / 1000;
      before = now;
      this.draw(this.at + (seconds * this.speed.value * this.window()) / SECONDS_TO_FADE);
      if (this.at < 1) this.frame = requestAnimationFrame(advance);
      else this.play(false);
    };
    this.frame = requestAnimationFrame(advance);
  }
}
