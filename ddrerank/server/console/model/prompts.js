// Questions that must be answered before something goes live, and notices of what came of it.

import { state, update } from "./state.js";

const CONFLICT = 409;
const NOTICE_SECONDS = 10;

/** Good news goes away by itself. A warning, or a notice that offers an `undo`, stays. */
export function notify(text, { isWarning = false, undo } = {}) {
  const notice = { text, isWarning, undo };
  update({ notice });
  if (!isWarning && !undo)
    setTimeout(() => state.notice === notice && dismissNotice(), NOTICE_SECONDS * 1000);
}

export const dismissNotice = () => update({ notice: null });

/**
 * `body` describes the dialog's content each time it is drawn. `act` runs if the admin agrees.
 * `isReady` can hold the answer back until the body has loaded.
 */
export function confirm({ title, body, answer, act, isDangerous = false, isReady = () => true }) {
  update({
    dialog: { title, body, answer, act, isDangerous, isReady, opener: document.activeElement },
    notice: null,
  });
}

export function closeDialog() {
  const opener = state.dialog?.opener;
  update({ dialog: null });
  // Once the dialog is gone, since nothing behind it can have the focus.
  queueMicrotask(() => opener?.focus({ preventScroll: true }));
}

export async function agree() {
  const dialog = { ...state.dialog, isBusy: true, error: null };
  update({ dialog });
  try {
    await dialog.act();
  } catch (error) {
    // After a conflict the question itself is out of date, so it must not be answered again.
    const canRetry = state.dialog === dialog && error.status !== CONFLICT;
    if (canRetry) return update({ dialog: { ...dialog, isBusy: false, error: error.message } });
    notify(error.message, { isWarning: true });
  }
  if (state.dialog === dialog) closeDialog();
}
