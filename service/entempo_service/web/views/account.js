// The user's own usage and tokens.

import { button, card, h, heading } from "../shared/dom.js";
import { bytes, number } from "../shared/format.js";
import { session, signOut } from "../shared/session.js";
import { resetText, tokens } from "./tokens.js";

export const USAGE = [
  { key: "storage_bytes", name: "Storage", show: bytes },
  { key: "queued_jobs", name: "Queued jobs", show: number },
  { key: "running_jobs", name: "Running jobs", show: number },
];

export const usageText = ({ usage, quotas }, { key, show }) =>
  `${show(usage[key])} of ${show(quotas[`max_${key}`])}`;

export async function account() {
  const me = session.user;
  const meter = (what) =>
    h(
      "div",
      h("dt", what.name),
      h(
        "dd",
        usageText(me, what),
        h("progress", {
          value: me.usage[what.key],
          max: me.quotas[`max_${what.key}`],
          "aria-label": what.name,
        }),
      ),
    );
  const facts = [
    me.admin ? "Admin" : "User",
    me.scope === "read" && "Signed in with a read-only token",
  ];
  return [
    heading(me.name, facts),
    card(
      { title: "Usage", actions: button("Sign out", signOut) },
      h("dl.meters", USAGE.map(meter)),
    ),
    await tokens(),
    me.token_resets.length > 0 &&
      card(
        { title: "Token resets" },
        me.token_resets.map((reset) => h("p", resetText(reset))),
      ),
  ];
}
