// The data, a model and its null, played side by side on one layout.

import { plot } from "../shared/charts.js";
import { menu, named, toolbar } from "../shared/choices.js";
import { button, h, live } from "../shared/dom.js";
import { partCard } from "../shared/parts.js";
import { leaving, place, remember } from "../shared/route.js";
import { Stage } from "./stage.js";

const POSITIONS = 1000;
const EVENTS_IN_WINDOW = [10, 40, 160];
const SECONDS_TO_FADE = 1.5;
const SCRUB = "Drag along the chart, or use the arrow keys on it, to move the clock.";
const GUTTERS = { l: 56, r: 12, t: 30, b: 56 };

/** In place of the card of the timeline, whose `figure` also names the series and the colours. */
export async function animation(result, part, figure, controls, noticed) {
  const { summary, clock } = result;
  const { series, blocks, other_blocks: others, choices } = figure.layout.meta;
  const { control: motif } = controls.of(choices[0]);
  const colours = new Map(blocks);
  const colour = ({ block }) => colours.get(block) ?? colours.get(others);
  const cast = (await result.rows("nodes")).map((node) => ({ ...node, colour: colour(node) }));
  const stage = ([key, name, about]) => [key, new Stage(name, about, cast, summary.directed)];
  const stages = new Map(series.map(stage));
  const player = new Player(result, [...stages.values()]);

  const counts = await live([motif], async () => {
    const chosen = motif.value;
    const rows = await result.rows("events", { columns: `series,source,target,time,${chosen}` });
    const timeline = await result.figure(part.name, { motif: chosen });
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
    return countChart(timeline, part.name);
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
  const key = ([text, background]) => h("li", h("i", { style: { background } }), text);
  const plain = { ...part, figure: false, exports: {} };
  const [played, timed] = await Promise.all([
    partCard(result, { ...plain, title: "Animation", table: "events", about }, null, controls, []),
    partCard(result, { ...plain, about: `${part.about} ${SCRUB}` }, null, controls, noticed),
  ]);
  played.querySelector(".live").replaceWith(
    toolbar(player.toggle, player.time, motif, player.memory, player.speed),
    h("div.stages", [...stages.values()].map((each) => each.node)),
    blocks.length > 1 ? h("ul.legend", h("li", "Blocks"), blocks.map(key)) : "",
  );
  timed.querySelector(".live").replaceWith(scrubber);
  return [played, timed];
}

/** With fixed margins, so that the slider can lie exactly over it. */
function countChart({ data, layout }, name) {
  for (const axis of [layout.xaxis, layout.yaxis])
    Object.assign(axis, { fixedrange: true, automargin: false });
  layout.margin = { ...GUTTERS, t: GUTTERS.t + layout.meta.title_height, autoexpand: false };
  return plot({ data, layout }, name);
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
