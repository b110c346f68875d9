// The dialog and the notice. Both float over the page, so they are seen wherever it is scrolled to.

import { h } from "../dom.js";
import { agree, closeDialog, dismissNotice } from "../model/prompts.js";
import { button } from "./controls.js";
import { problem } from "./layout.js";

export function dialog({ title, body, answer, isDangerous, isReady, isBusy, error }) {
  const onsubmit = (event) => {
    event.preventDefault();
    agree();
  };
  const answers = h(
    "div.row.answers",
    {},
    button("Cancel", closeDialog, { autofocus: isDangerous }),
    h(
      isDangerous ? "button.danger" : "button.primary",
      { disabled: isBusy || !isReady() },
      isBusy ? "Working…" : answer,
    ),
  );
  return h(
    "dialog",
    {
      key: title,
      "aria-labelledby": "dialog-title",
      mounted: (element) => element.showModal(),
      onclose: closeDialog,
    },
    h(
      "form",
      { onsubmit },
      h("h2", { id: "dialog-title" }, title),
      h("div", {}, body()),
      error && problem(error),
      answers,
    ),
  );
}

export function notice({ text, isWarning, undo }) {
  const undone = () => {
    undo();
    dismissNotice();
  };
  return h(
    "div.notice",
    { role: isWarning ? "alert" : "status", class: isWarning && "urgent" },
    h("span", {}, text),
    undo && button("Undo", undone),
    button("Close", dismissNotice),
  );
}
