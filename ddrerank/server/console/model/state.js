// All that the console knows. Nothing else keeps state, and the page is drawn from this alone.

const signedOut = () => ({
  session: null, // Who is signed in; see session.js.
  live: null, // The served build and tuning, as the server last told them; see live.js.
  liveError: null,
  work: {}, // The admin's `draft` and `plan` for an experiment, which outlast the tab; see work.js.
  isWorkSaved: true,
  replies: new Map(), // What the screens have asked the server; see replies.js.
  epoch: 0, // Raised to ask for all of those again.
  fit: null, // A fit that is running, or what it proposed; see fit.js.
  historyPages: 1, // How many pages of revisions are listed.
  typed: {}, // Text that has not been submitted yet, by its field's id.
  picker: null, // The field whose suggestions are open, and the one that is highlighted.
  focus: null, // The id of an element that gets the focus once it is drawn.
  dialog: null, // A question that awaits its answer; see prompts.js, also for the notice.
  notice: null,
});

export const state = {
  view: {}, // What the address names; see address.js.
  signIn: null, // Why there is no session: `{isRefused}` or `{error}`.
  ...signedOut(),
};

const updates = new EventTarget();

export function update(changes = {}) {
  Object.assign(state, changes);
  updates.dispatchEvent(new Event("update"));
}

/** Forget all that the last admin could see. */
export function reset(changes) {
  state.replies.forEach((reply) => reply.cancel());
  update({ ...signedOut(), ...changes });
}

/** Updates that follow each other at once call the listener once. */
export function onUpdate(listener) {
  let isDue = false;
  updates.addEventListener("update", () => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      listener();
    });
  });
}
