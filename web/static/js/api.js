// The server's JSON API.

export class ApiError extends Error {
  /** `status` is 0 if the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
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

export async function request(path, parameters, options) {
  let response;
  try {
    response = await fetch(url(path, parameters), options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError("imgsom cannot be reached", 0);
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(problem.detail ?? `the server answered ${response.status}`, response.status);
}

export async function get(path, parameters, signal) {
  return (await request(path, parameters, { signal })).json();
}

/** `body` is FormData, or a value to send as JSON. */
export async function send(method, path, parameters, body, signal) {
  const options = { method, body, signal };
  if (body !== undefined && !(body instanceof FormData)) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await request(path, parameters, options);
  return response.status === 204 ? null : response.json();
}

export function fileForm(file) {
  const form = new FormData();
  form.append("file", file);
  return form;
}

/** Wraps `task(signal, …)` so that each call cancels the one before. Other failures go to `failed`. */
export function latest(task, failed) {
  let controller;
  const run = async (...values) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      await task(signal, ...values);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  };
  run.cancel = () => controller?.abort();
  return run;
}
