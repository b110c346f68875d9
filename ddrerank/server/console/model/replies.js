// A screen names the request whose reply it needs, each time it is drawn, and gets what there is.
// A reply holds for one request and one state of what is live, so a late one is never shown.

import { request } from "./api.js";
import { state, update } from "./state.js";

const SETTLE_MILLISECONDS = 80; // While someone types or drags, only the last request is sent.
const SLOW_SECONDS = 4;

/**
 * `{data, error, isLoading, isSlow, at}`. While a new request loads, `data` is that of the last one
 * under this name. With `everySeconds`, it is asked again without being marked as loading.
 */
export function reply(name, call, { everySeconds } = {}) {
  const key = JSON.stringify([call, state.epoch, state.live?.build, state.live?.revision.number]);
  const last = state.replies.get(name);
  if (last?.key !== key) {
    last?.cancel();
    state.replies.set(
      name,
      load({ key, data: last?.data }, call, last ? SETTLE_MILLISECONDS : 0, everySeconds),
    );
  }
  return Object.assign(state.replies.get(name), { isWanted: true });
}

/** Call `describe`, and drop the replies that it no longer asks for. */
export function keepingWantedReplies(describe) {
  state.replies.forEach((each) => (each.isWanted = false));
  const description = describe();
  for (const [name, each] of state.replies) {
    if (each.isWanted) continue;
    each.cancel();
    state.replies.delete(name);
  }
  return description;
}

export const reload = () => update({ epoch: state.epoch + 1 });

function load(start, call, delay, everySeconds) {
  const cancelled = new AbortController();
  const entry = { ...start, isLoading: true, cancel: () => cancelled.abort() };
  const unlessCancelled = (work) => () => cancelled.signal.aborted || work();
  const change = (changes) => {
    Object.assign(entry, changes);
    update();
  };
  const ask = async () => {
    const slow = setTimeout(() => change({ isSlow: true }), SLOW_SECONDS * 1000);
    const outcome = await request(call, cancelled.signal).then(
      (data) => ({ data, error: null, at: Date.now() / 1000 }),
      (error) => ({ data: undefined, error: error.message }),
    );
    clearTimeout(slow);
    change({ ...outcome, isLoading: false, isSlow: false });
    if (everySeconds) setTimeout(unlessCancelled(ask), everySeconds * 1000);
  };
  setTimeout(unlessCancelled(ask), delay);
  return entry;
}
