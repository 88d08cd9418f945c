// The user's own usage and tokens.

import { get } from "../shared/api.js";
import { button, card, fill, h, heading } from "../shared/dom.js";
import { bytes, number } from "../shared/format.js";
import { keepFresh } from "../shared/lists.js";
import { session, signOut } from "../shared/session.js";
import { resetText, tokens } from "./tokens.js";

export const USAGE = [
  { key: "storage_bytes", name: "Storage", show: bytes },
  { key: "queued_jobs", name: "Queued jobs", show: number },
  { key: "running_jobs", name: "Running jobs", show: number },
];

export const usageText = ({ usage, quotas }, { key, show }) =>
  `${show(usage[key])} of ${show(quotas[`max_${key}`])}`;

function meters(user) {
  return USAGE.map((what) => {
    const [value, max] = [user.usage[what.key], user.quotas[`max_${what.key}`]];
    const bar = h("progress", { value, max, "aria-label": what.name });
    return h("div", h("dt", what.name), h("dd", usageText(user, what), bar));
  });
}

export async function account() {
  const me = session.user;
  const usage = h("dl.meters", meters(me));
  keepFresh(usage, async () => fill(usage, meters(await get("me"))));
  const facts = [
    me.admin ? "Admin" : "User",
    me.scope === "read" && "Signed in with a read-only token",
  ];
  return [
    heading(me.name, facts),
    card({ title: "Usage", actions: button("Sign out", signOut) }, usage),
    await tokens(),
    me.token_resets.length > 0 &&
      card(
        { title: "Token resets" },
        me.token_resets.map((reset) => h("p", resetText(reset))),
      ),
  ];
}
