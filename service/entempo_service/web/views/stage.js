// One panel of the animation: nodes on a canvas, and arrows that fade with age.

import { h } from "../shared/dom.js";
import { count, largest } from "../shared/format.js";

const INK = "#1c2733";
const VERMILION = "#d55e00";
const MARGIN = 12;
const HEAD = 7;
const FULL_WIDTH = 330;

/** How many of these ascending times are at most `limit`. */
function countUntil(times, limit) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Stage {
  /** `nodes` have x and y within [-1, 1], and a colour. */
  constructor(name, about, nodes, directed) {
    const busiest = largest(nodes.map((node) => node.train_events)) || 1;
    this.nodes = nodes.map((node) => ({
      ...node,
      size: 2.5 + 4 * Math.sqrt(node.train_events / busiest),
    }));
    this.byLabel = new Map(this.nodes.map((node) => [node.node, node]));
    this.directed = directed;
    this.canvas = h("canvas", {
      role: "img",
      "aria-label": `${name}: events in the window`,
      onpointermove: (event) => this.name(event),
    });
    this.tally = h("p.note");
    this.node = h(
      "figure.stage",
      h("figcaption", h("strong", name), h("span", about)),
      this.canvas,
      this.tally,
    );
  }

  /** `events` are {source, target, tick, completes}, in time order. */
  load(events) {
    this.events = events;
    this.ticks = events.map((event) => event.tick);
  }

  place({ x, y }) {
    const reach = this.canvas.clientWidth / 2 - MARGIN;
    return [MARGIN + (1 + x) * reach, MARGIN + (1 - y) * reach];
  }

  name({ offsetX, offsetY }) {
    const under = this.nodes.find((node) => {
      const [x, y] = this.place(node);
      return Math.hypot(x - offsetX, y - offsetY) < node.radius + 3;
    });
    this.canvas.title = under ? `${under.node} (block ${under.block})` : "";
  }

  /** The events in (now - memory, now]. */
  draw(now, memory) {
    this.canvas.width = this.canvas.height = this.canvas.clientWidth * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const scale = Math.min(this.canvas.clientWidth / FULL_WIDTH, 1);
    for (const node of this.nodes) {
      Object.assign(node, { at: this.place(node), radius: node.size * scale });
      pen.beginPath();
      pen.arc(...node.at, node.radius, 0, 2 * Math.PI);
      pen.fillStyle = node.colour;
      pen.fill();
    }
    const visible = this.events.slice(
      countUntil(this.ticks, now - memory),
      countUntil(this.ticks, now),
    );
    const completing = visible.filter((event) => event.completes);
    for (const event of [...visible.filter((event) => !event.completes), ...completing]) {
      pen.globalAlpha = (event.completes ? 1 : 0.6) * (1 - (0.9 * (now - event.tick)) / memory);
      pen.strokeStyle = event.completes ? VERMILION : INK;
      pen.lineWidth = event.completes ? 2.2 : 1;
      this.arrow(pen, this.byLabel.get(event.source), this.byLabel.get(event.target));
    }
    this.tally.textContent = `${count(visible.length, "event")}, ${completing.length} highlighted`;
  }

  /** Bent a little, so that a reply does not hide what it answers. */
  arrow(pen, source, target) {
    const [[x, y], [toX, toY]] = [source.at, target.at];
    const bend = this.directed ? 0.1 : 0;
    const via = [(x + toX) / 2 + bend * (toY - y), (y + toY) / 2 - bend * (toX - x)];
    const angle = Math.atan2(toY - via[1], toX - via[0]);
    const back = ([fromX, fromY], length, turn = 0) => [
      fromX - length * Math.cos(angle + turn),
      fromY - length * Math.sin(angle + turn),
    ];
    const point = back(target.at, this.directed ? target.radius + 1 : 0);
    pen.beginPath();
    pen.moveTo(x, y);
    pen.quadraticCurveTo(...via, ...point);
    if (this.directed) {
      pen.moveTo(...back(point, HEAD, 0.45));
      pen.lineTo(...point);
      pen.lineTo(...back(point, HEAD, -0.45));
    }
    pen.stroke();
  }
}
