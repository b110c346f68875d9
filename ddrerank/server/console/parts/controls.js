// Buttons, links, forms and sliders.

import { h } from "../dom.js";
import { go, href } from "../model/address.js";
import { isInRange, RANGES } from "../model/draft.js";

export const field = (label, control) => h("label.field", {}, label, control);

export function button(label, onclick, properties = {}) {
  return h("button", { type: "button", onclick, ...properties }, label);
}

export function form(submitLabel, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form.row", { onsubmit }, children, h("button.primary", {}, submitLabel));
}

/** To the present view with these changes. It can be copied, or opened in a new tab. */
export function link(changes, content, properties = {}) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return h("a", { href: href(changes), onclick, ...properties }, content);
}

export function select(options, value, onChange) {
  const choices = options.map(([key, label]) => h("option", { value: key }, label));
  return h("select", { value, onchange: ({ target }) => onChange(target.value) }, choices);
}

/** `text` is as it was typed, and `kind` names its range. */
export function numberInput(kind, text, onChange, properties = {}) {
  const [min, max] = RANGES[kind];
  const oninput = ({ target }) => onChange(target.value);
  const isInvalid = !isInRange(text, kind);
  return h("input", {
    type: "number",
    min,
    max,
    step: "any",
    value: text,
    oninput,
    "aria-invalid": isInvalid,
    ...properties,
  });
}

// Most useful values are far below the limit, so the slider covers those and the box the rest.
const SLIDERS = { weight: { usualMax: 5, step: 0.05 }, boost: { usualMax: 100, step: 0.5 } };

export function slider({ kind, name, meaning, text, status, onChange }) {
  const [id, { usualMax, step }] = [`${kind}-${name}`, SLIDERS[kind]];
  const oninput = ({ target }) => onChange(target.value);
  const [min, limit] = RANGES[kind];
  const limits = { min, max: Number(text) > usualMax ? limit : usualMax, step };
  return h(
    "div.slider",
    {},
    h(
      "div.caption",
      {},
      h("label", { for: id }, h("b", {}, name), " ", meaning),
      h("span.status", {}, status),
    ),
    h("input", { id, type: "range", ...limits, value: Number(text), oninput }),
    numberInput(kind, text, onChange, { "aria-label": `The ${kind} ${name}, exactly` }),
  );
}
