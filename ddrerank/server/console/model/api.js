// Requests to the admin API. Each one ends, with a reply or with an error in plain words.

import { reset } from "./state.js";

const PATIENCE_SECONDS = 20;
/** For a request that reads a whole log, or fits weights. */
export const LONG_SECONDS = 180;

// The token is kept for this tab only.
export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

/** With a body it is a POST, unless `method` says otherwise. An error has the reply's `status`. */
export async function request({ path, query, body, method, seconds = PATIENCE_SECONDS }, signal) {
  const [sent, timeout] = [token.get(), new AbortController()];
  const timer = setTimeout(() => timeout.abort(), seconds * 1000);
  let reply, text;
  try {
    reply = await fetch(`admin/${path}${query ? `?${new URLSearchParams(query)}` : ""}`, {
      method: method ?? (body ? "POST" : "GET"),
      headers: { "content-type": "application/json", authorization: `Bearer ${sent ?? ""}` },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([timeout.signal, signal].filter(Boolean)),
    });
    text = await reply.text();
  } catch {
    if (timeout.signal.aborted)
      throw new Error(`The server did not answer within ${seconds} seconds.`);
    throw new Error("The server cannot be reached. Check that it is running.");
  } finally {
    clearTimeout(timer);
  }
  if (reply.status === 401 && sent === token.get()) {
    token.clear();
    reset({ signIn: { isRefused: sent !== null } });
  }
  return contentOf(reply, text);
}

function contentOf({ ok, status }, text) {
  let message = `The server answered with status ${status}, and not as ddrerank does. See its log.`;
  try {
    const content = JSON.parse(text || "null");
    if (ok) return content;
    message = content.error ?? message;
  } catch {
    // A proxy's own error page is not JSON.
  }
  throw Object.assign(new Error(message), { status });
}
