// A fit only proposes. It touches the draft when the admin accepts it, and never by itself.

import { LONG_SECONDS, request } from "./api.js";
import { asTexts, currentDraft, editDraft } from "./draft.js";
import { notify } from "./prompts.js";
import { state, update } from "./state.js";

const SAME_WEIGHT = 0.0005; // A fit rounds to three decimals.

export async function startFit(tuning) {
  const running = { isRunning: true };
  update({ fit: running });
  const outcome = await request({
    path: "weights/fit",
    body: { tuning },
    seconds: LONG_SECONDS,
  }).then(
    (weights) => ({ weights }),
    (error) => ({ error: error.message }),
  );
  if (state.fit === running) update({ fit: outcome });
}

export const dismissFit = () => update({ fit: null });

/** A weight that the build already has needs no pin, and so goes on following later builds. */
export function pinsFor(weights) {
  const differs = ([name, weight]) =>
    Math.abs(weight - state.live.signals[name]?.unpinned) > SAME_WEIGHT;
  return Object.fromEntries(Object.entries(weights).filter(differs));
}

export function acceptFit() {
  const { pins } = currentDraft();
  editDraft({ pins: asTexts(pinsFor(state.fit.weights)) });
  dismissFit();
  notify("The proposed weights are in the draft.", { undo: () => editDraft({ pins }) });
}
