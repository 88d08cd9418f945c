// The user's own tokens, and who else has had one.

import { send } from "../shared/api.js";
import { select } from "../shared/choices.js";
import { badge, button, card, fill, h, link } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { form, labelled } from "../shared/forms.js";
import { list } from "../shared/lists.js";
import { canWrite, isGuest, session, signIn, signOut } from "../shared/session.js";

const DAY = 86400;
const LIFETIMES = [
  ["", "Never"],
  [DAY, "In a day"],
  [30 * DAY, "In 30 days"],
  [365 * DAY, "In a year"],
];

/** Puts a secret that the server shows only once into `box`, and brings it before the user. */
export function showToken(box, { name, token }) {
  const input = h("input", { readonly: true, value: token, onfocus: () => input.select() });
  const field = labelled(`New token: ${name}`, input, "Copy it now. It is not shown again.");
  fill(box, h("div.secret", { role: "status" }, field)).scrollIntoView({ block: "center" });
  input.focus({ preventScroll: true });
}

export const resetText = ({ by, at }) =>
  `On ${moment(at)}, your tokens were reset by ${by}, who got one that opens your private data.`;

/** Only the browser remembers that it was seen, so that whoever made the reset cannot hide it. */
export function resetWarning() {
  const [latest] = session.user?.token_resets ?? [];
  const seen = `entempo.reset.${session.user?.id}`;
  if (!latest || localStorage.getItem(seen) === latest.at) return null;
  const dismiss = () => {
    localStorage.setItem(seen, latest.at);
    warning.remove();
  };
  const warning = h(
    "div.notices",
    { role: "note", "aria-label": "Token reset" },
    h("p", resetText(latest), " ", link(["account"], "Replace it under Account.")),
    h("p", button("Dismiss", dismiss, { tone: "quiet" })),
  );
  return warning;
}

export function guestNotice() {
  if (!session.user || !isGuest()) return null;
  const sort = canWrite() ? "link" : "read-only link";
  return h(
    "div.notices",
    { role: "note", "aria-label": "Link" },
    h("p", `This tab uses a ${sort} of ${session.user.name}. The browser keeps your own token.`),
    h("p", button("Go back to your own", signOut, { tone: "quiet" })),
  );
}

function revocation({ id, name, expired }, all) {
  if (expired) return `Remove the expired token "${name}"?`;
  const canManage = (token) => token.scope === "write" && !token.expired;
  if (!all.some((token) => token.id !== id && canManage(token)))
    return `"${name}" is your only token that can write. Without it you are locked out until an admin resets your tokens. Revoke it anyway?`;
  const loser =
    id === session.user.token_id ? "This page is signed out" : "Whatever uses it loses access";
  return `Revoke the token "${name}"? ${loser} at once.`;
}

export async function tokens() {
  const made = h("div");
  const revoke = async (token) => {
    if (!confirm(revocation(token, listed.rows))) return;
    await send("DELETE", `tokens/${token.id}`);
    return token.id === session.user.token_id ? signOut() : listed.reload();
  };
  const replaceAll = async () => {
    if (!confirm("Revoke all your tokens, and make one that only you have seen?")) return;
    const own = await send("POST", "tokens", { name: "own", scope: "write" });
    showToken(made, own);
    await signIn(own.token);
    const others = async () => (
      await listed.reload(),
      listed.rows.filter(({ id }) => id !== own.id)
    );
    for (let rest = await others(); rest.length; rest = await others())
      for (const { id } of rest) await send("DELETE", `tokens/${id}`);
  };
  const described = ({ id, name, expired, issued_by: issuer }) => [
    name,
    " ",
    id === session.user.token_id && badge("in use"),
    expired && badge("expired", "bad"),
    issuer && !expired && h("small", `Made by ${issuer}, who may still hold it`),
  ];
  const columns = [
    { title: "Name", show: described },
    { key: "scope" },
    { key: "created_at", title: "Made", show: moment },
    { key: "expires_at", title: "Expires", show: (at) => (at ? moment(at) : "Never") },
    {
      title: "",
      show: (token) => canWrite() && button("Revoke", () => revoke(token), { tone: "quiet" }),
    },
  ];
  const listed = await list("tokens", {}, columns, "You have no tokens.");
  // No token outlives the one that made it, so a passing one must not replace the lasting ones.
  const actions = canWrite() && !session.user.expires_at && button("Replace all", replaceAll);
  return card(
    { title: "Tokens", about: "For scripts, the command line and other dashboards.", actions },
    listed,
    canWrite() && tokenForm((token) => listed.reload().finally(() => showToken(made, token))),
    made,
  );
}

function tokenForm(onMade) {
  const name = h("input", { required: true });
  const scope = select([
    ["read", "Read only"],
    ["write", "Read and write"],
  ]);
  const lifetime = select(LIFETIMES);
  const make = async () => {
    const token = await send("POST", "tokens", {
      name: name.value,
      scope: scope.value,
      expires_in: Number(lifetime.value) || null,
    });
    node.reset();
    await onMade(token);
  };
  const fields = h(
    "div.fields",
    labelled("Name", name),
    labelled("Scope", scope),
    labelled("Expires", lifetime),
  );
  const node = form(fields, "Make a token", make, "plain");
  return node;
}
