// Signing in and out.

import { request, token } from "./api.js";
import { refreshLive } from "./live.js";
import { reset, update } from "./state.js";
import { savedWork } from "./work.js";

export async function openSession() {
  update({ signIn: null });
  try {
    const session = await request({ path: "session" });
    reset({ session, work: savedWork(session) });
    await refreshLive();
  } catch (error) {
    if (error.status !== 401) update({ signIn: { error: error.message } });
  }
}

export function signIn(typed) {
  // A header can hold nothing else, and pasted text often brings a space or a line break.
  token.set(typed.replace(/[^\x21-\x7e]/g, ""));
  return openSession();
}

export function signOut() {
  token.clear();
  reset({ signIn: { isRefused: false } });
}
