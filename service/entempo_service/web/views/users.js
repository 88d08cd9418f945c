// For admins: the users, their roles and their quotas.

import { send } from "../shared/api.js";
import { badge, button, card, fill, h } from "../shared/dom.js";
import { form, labelled } from "../shared/forms.js";
import { list } from "../shared/lists.js";
import { canWrite, session } from "../shared/session.js";
import { USAGE, usageText } from "./account.js";
import { showToken } from "./tokens.js";

const GIB = 2 ** 30;

export async function users() {
  const [made, editor] = [h("div"), h("div")];
  const change = async (method, path, body) => {
    const user = await send(method, path, body);
    await listed.reload().finally(() => user?.token && showToken(made, user));
  };
  const editQuotas = (user) => {
    const save = (quotas) => change("PATCH", `users/${user.id}`, quotas).then(() => fill(editor));
    fill(editor, quotaForm(user, save)).scrollIntoView({ block: "center" });
    editor.querySelector("input").focus({ preventScroll: true });
  };
  const buttons = (user) => [
    button("Quotas", () => editQuotas(user), { tone: "quiet" }),
    user.id !== session.user.id &&
      actionsOn(user).map(([text, question, ...call]) =>
        button(text, () => (!question || confirm(question)) && change(...call), { tone: "quiet" }),
      ),
  ];
  const columns = [
    {
      title: "Name",
      show: (user) => [
        user.name,
        " ",
        user.admin && badge("admin"),
        user.disabled && badge("disabled", "bad"),
      ],
    },
    ...USAGE.map((what) => ({ title: what.name, show: (user) => usageText(user, what) })),
    { title: "", show: (user) => canWrite() && h("div.actions", buttons(user)) },
  ];
  const listed = await list("users", {}, columns, "There are no users.");
  const [name, isAdmin] = [h("input", { required: true }), h("input", { type: "checkbox" })];
  const add = async () => {
    await change("POST", "users", { name: name.value, admin: isAdmin.checked });
    adding.reset();
  };
  const fields = h(
    "div.fields",
    labelled("Name of a new user", name),
    labelled("Make them an admin", isAdmin),
  );
  const adding = form(fields, "Add the user", add, "plain");
  return card({ title: "Users" }, listed, editor, canWrite() && adding, made);
}

/** Each is a button's text, the question that it asks first, and its request. */
function actionsOn({ id, name, admin, disabled }) {
  const path = `users/${id}`;
  if (disabled)
    return [
      ["Enable", null, "PATCH", path, { disabled: false }],
      [
        "Delete",
        `Delete ${name}, with all their datasets and jobs? Other users' unfinished jobs on those end too.`,
        "DELETE",
        path,
      ],
    ];
  const role = admin
    ? ["Remove admin", `Take the admin role from ${name}?`]
    : ["Make admin", `Let ${name} manage all users and reset their tokens?`];
  return [
    [...role, "PATCH", path, { admin: !admin }],
    [
      "New token",
      `Revoke all tokens of ${name}, and make a new one? They will see that you did.`,
      "POST",
      `${path}/token`,
    ],
    [
      "Disable",
      `End the access of ${name}, and cancel their jobs?`,
      "PATCH",
      path,
      { disabled: true },
    ],
  ];
}

/** A quota that is left alone goes on following the server's setting. */
function quotaForm(user, save) {
  const fields = USAGE.map(({ key, name }) => {
    const inGiB = key.endsWith("bytes");
    const [quota, unit] = [`max_${key}`, inGiB ? GIB : 1];
    const limits = inGiB ? { min: 0, step: "any" } : { min: 1 };
    const input = h("input", { type: "number", ...limits, value: user.quotas[quota] / unit });
    return { quota, unit, input, node: labelled(inGiB ? `${name} (GiB)` : name, input) };
  });
  const changed = () =>
    fields
      .filter(({ input }) => input.value !== input.defaultValue)
      .map(({ quota, unit, input }) => [
        quota,
        input.value ? Math.round(input.value * unit) : null,
      ]);
  const inputs = h(
    "div.fields",
    fields.map(({ node }) => node),
  );
  const help = "An empty field returns to the server's setting.";
  const content = labelled(`Quotas of ${user.name}`, inputs, help, true);
  return h(
    "div.secret",
    form(content, "Save the quotas", () => save(Object.fromEntries(changed()))),
  );
}
