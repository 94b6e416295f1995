// The server's JSON API.

import { pause } from "./dom.js";
import { memorize, recall, state, update } from "./store.js";

const ASK_AGAIN_MILLISECONDS = 300;
// Browsers send a cookie to every port of a host, so only the token, kept by origin, changes things.
let unstoredToken = null;

class ApiError extends Error {
  /** `status` is 0 if the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
    this.isOutage = status === 0 || status === 401;
  }
}

/** `path` with a query. Empty values are left out, and a list repeats its name. */
export function url(path, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values].flat())
      if (value != null && value !== "") query.append(name, value);
  }
  return query.size ? `${path}?${query.toString().replaceAll("%2C", ",")}` : path;
}

const bearer = (token) => token && { Authorization: `Bearer ${encodeURIComponent(token)}` };

/** `read` turns the response into a value. A body that is cut short counts as an outage too. */
async function exchange(address, options, read) {
  let response, problem;
  try {
    response = await fetch(address, options);
    if (response.ok) return await read(response);
    problem = await response.json().catch(() => ({}));
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError("imgsom cannot be reached", 0);
  }
  throw new ApiError(problem.detail ?? `the server answered ${response.status}`, response.status);
}

/** A search's matches get the counts of what they cover, as `described`. */
async function readJson(response) {
  const value = await response.json();
  const counts = response.headers.get("Imgsom-Described")?.matchAll(/(\w+)=(\d+)/g);
  if (counts)
    value.described = Object.fromEntries([...counts].map(([, name, count]) => [name, +count]));
  return value;
}

/** `body` is FormData, or a value to send as JSON. Resolves to JSON, text, or a picture's Blob. */
export async function send(method, path, parameters, body, signal) {
  const token = unstoredToken ?? recall("localStorage", "token");
  const headers = { Prefer: "respond-async", ...bearer(token) };
  if (body !== undefined && !(body instanceof FormData)) {
    body = JSON.stringify(body);
    headers["Content-Type"] = "application/json";
  }
  const read = (response) => {
    if (response.status === 202) return undefined;
    const type = response.headers.get("Content-Type") ?? "";
    if (type.startsWith("text/plain")) return response.text();
    return type === "image/jpeg" ? response.blob() : readJson(response);
  };
  try {
    for (;;) {
      const reply = await exchange(url(path, parameters), { method, headers, body, signal }, read);
      signal?.throwIfAborted();
      if (token && state.isLocked) update({ isLocked: false });
      if (reply !== undefined) return reply;
      await pause(ASK_AGAIN_MILLISECONDS); // the server is building what the answer needs
    }
  } catch (error) {
    if (error.status === 0) update({ outage: `${error.message}. Is it still running?` });
    if (error.status === 401) update({ isLocked: true, outage: "imgsom needs its token." });
    throw error;
  }
}

export const get = (path, parameters, signal) => send("GET", path, parameters, undefined, signal);

export const post = (path, body, signal) => send("POST", path, {}, body, signal);

export function fileForm(file) {
  const form = new FormData();
  form.append("file", file);
  return form;
}

/** Check a token and keep it. The reply sets the cookie that pictures and downloads need. */
export async function signIn(token) {
  const options = { headers: bearer(token) };
  const status = await exchange(url("/api/status", { token }), options, (reply) => reply.json());
  unstoredToken = memorize("localStorage", "token", token) ? null : token;
  return status;
}
