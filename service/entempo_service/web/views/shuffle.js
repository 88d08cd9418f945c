// Shuffled copies of the data: what they keep, how like the data they are, and their events.

import { card, h } from "../shared/dom.js";
import { drawnEvents } from "../shared/drawn-events.js";
import { count, title } from "../shared/format.js";
import { noticesOn } from "../shared/notices.js";
import { realism } from "../shared/realism.js";

export async function shuffle(result) {
  const { summary, clock } = result;
  const windows = summary.window ? ` Its windows last ${clock.duration(summary.window)}.` : "";
  const about = `${count(summary.replicates, "shuffle")} of ${count(summary.observed_events, "event")}.`;
  return [
    card(
      { title: title(summary.method), about: summary.question },
      h("p", `This shuffle keeps ${summary.keeps}.${windows}`),
      noticesOn(result, null),
    ),
    await realism(result),
    await drawnEvents(result, { title: "Shuffled events", about }),
  ];
}
