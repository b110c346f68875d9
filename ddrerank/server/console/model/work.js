// Unpublished work is kept in the browser, for each admin and catalog, and is shared by their tabs.

import { state, update } from "./state.js";

const storageKey = ({ catalog, admin }) => JSON.stringify(["work", catalog, admin]);

export function savedWork(session) {
  try {
    return JSON.parse(localStorage.getItem(storageKey(session))) ?? {};
  } catch {
    return {};
  }
}

export function setWork(changes) {
  const work = { ...state.work, ...changes };
  try {
    localStorage.setItem(storageKey(state.session), JSON.stringify(work));
    update({ work, isWorkSaved: true });
  } catch {
    update({ work, isWorkSaved: false }); // The browser's storage is full, or switched off.
  }
}

export function guardWork() {
  addEventListener("storage", ({ key }) => {
    if (state.session && key === storageKey(state.session))
      update({ work: savedWork(state.session) });
  });
  addEventListener("beforeunload", (event) => {
    if (!state.isWorkSaved && Object.values(state.work).some(Boolean)) event.preventDefault();
  });
}
