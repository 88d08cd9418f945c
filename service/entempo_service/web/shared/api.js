// Calls to the public API. Paths are relative, so the server may sit below a prefix.

import { leaving } from "./route.js";
import { saveBlob } from "./saving.js";

// This tab's own, so that it never acts as someone who has signed in from another.
let token = null;
export const useToken = (value) => (token = value);

/** Whether the same request may well succeed a little later. */
export const isPassing = ({ name, status = 500 }) =>
  name !== "AbortError" && (status >= 500 || status === 429);

const unreachable = () => new Error("The server does not answer. Check that it is running.");

function refusal(status, text) {
  const problem = text.startsWith("{") ? JSON.parse(text) : {};
  const error = new Error(problem.detail ?? `The server answered with status ${status}.`);
  return Object.assign(error, { status, details: problem });
}

function url(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? []].flat().map((item) => [key, item]),
  );
  return `v1/${path}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

async function request(path, { query, body, bearer = token, ...options }) {
  const headers = { Authorization: `Bearer ${encodeURI(bearer)}` };
  if (body) headers["Content-Type"] = "application/json";
  const sent = fetch(url(path, query), { ...options, headers, body: body && JSON.stringify(body) });
  const response = await sent.catch(() => {
    options.signal?.throwIfAborted();
    throw unreachable();
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

export async function get(path, query, bearer) {
  return (await request(path, { query, bearer, signal: leaving() })).json();
}

/** A request that goes on when the view has gone. */
export async function call(method, path, body, query) {
  const response = await request(path, { method, body, query });
  return response.status === 204 ? null : response.json();
}

/** A change is never cut off. If the view has gone meanwhile, only its sequel is dropped. */
export async function send(method, path, body, query) {
  const signal = leaving();
  const reply = await call(method, path, body, query);
  signal.throwIfAborted();
  return reply;
}

/** By XMLHttpRequest, since fetch tells nothing of an upload's progress. */
export async function upload(path, file, query, onProgress) {
  const signal = leaving();
  const call = new XMLHttpRequest();
  call.open("POST", url(path, query));
  call.setRequestHeader("Authorization", `Bearer ${token}`);
  call.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
  const form = new FormData();
  form.append("file", file);
  await new Promise((resolve, reject) => {
    call.onload = resolve;
    call.onerror = () => reject(unreachable());
    call.send(form);
  });
  if (call.status >= 400) throw refusal(call.status, call.responseText);
  signal.throwIfAborted();
  return JSON.parse(call.responseText);
}

export async function download(path, name, query) {
  saveBlob(await (await request(path, { query })).blob(), name);
}

/** The resource, or null if it is deleted or not shared with this user. */
export async function getIfThere(path) {
  try {
    return await get(path);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}
