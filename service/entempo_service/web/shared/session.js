// Who is signed in, and what the server offers them.

import { get, useToken } from "./api.js";
import { go, refresh } from "./route.js";

const STORED = "entempo.token";

export const session = { user: null, catalog: null, token: null };

export const canWrite = () => session.user.scope === "write";
export const canChange = (resource) => resource.mine && canWrite();
export const kindNamed = (name) => session.catalog.kinds.find((kind) => kind.name === name);
export const takesFit = (name) => "fit" in kindNamed(name).params.properties;
export const needsFit = (name) => kindNamed(name).params.required?.includes("fit");

/** The token is kept only once the server has accepted it. */
export async function signIn(bearer) {
  const user = await get("me", {}, bearer);
  Object.assign(session, { user, catalog: await get("catalog", {}, bearer), token: bearer });
  useToken(bearer);
  localStorage.setItem(STORED, bearer);
}

/** Follows the stored token, which another tab may have changed, and its user's role. */
export async function resume() {
  const stored = localStorage.getItem(STORED);
  if (!stored) forget();
  else if (stored !== session.token) await signIn(stored);
  else session.user = await get("me");
}

addEventListener("storage", ({ key }) => (key === STORED || key === null) && refresh());

export function forget() {
  localStorage.removeItem(STORED);
  useToken(null);
  Object.assign(session, { user: null, token: null });
}

export function signOut() {
  forget();
  go([]);
}

export const kindTitle = (kind) => kindNamed(kind)?.title ?? kind;
