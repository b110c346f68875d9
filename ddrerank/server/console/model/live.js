// What is live. Other admins and builds change it too, so it is read again every few seconds.

import { request } from "./api.js";
import { state, update } from "./state.js";

const REFRESH_SECONDS = 5;

export async function refreshLive() {
  const [session, asked] = [state.session, performance.now()];
  const isOvertaken = () => state.session !== session || state.live?.asked > asked;
  try {
    const live = await request({ path: "weights" });
    if (!isOvertaken()) update({ live: { ...live, asked }, liveError: null });
  } catch (error) {
    if (!isOvertaken()) update({ liveError: error.message });
  }
}

export function watchLive() {
  const refresh = () => state.session && !document.hidden && refreshLive();
  const repeat = async () => {
    await refresh();
    setTimeout(repeat, REFRESH_SECONDS * 1000);
  };
  repeat();
  document.addEventListener("visibilitychange", refresh);
}

/** Send a change. Whatever comes of it, the page then shows how things are. */
export async function send(call) {
  try {
    const reply = await request(call);
    await refreshLive();
    return reply;
  } catch (error) {
    if (state.session) refreshLive();
    if (!error.status) error.message += " The change may have been made all the same.";
    throw error;
  } finally {
    update({ epoch: state.epoch + 1 });
  }
}

export function runningExperiment() {
  const experiment = state.live?.revision.experiment;
  return experiment && !experiment.stopped ? experiment : null;
}
