// A text field that suggests as one types. A datalist would hide what the server found by a typo.

import { h } from "../dom.js";
import { reply } from "../model/replies.js";
import { state, update } from "../model/state.js";

const NONE = -1;

/**
 * `call` is the request for suggestions, or null for none. `option` turns each into
 * `{value, content}`.
 */
export function picker({ id, label, value, placeholder, call, option, onInput, onPick }) {
  const isOpen = state.picker?.id === id;
  const suggestions = isOpen && call ? reply(`picker ${id}`, call) : {};
  const options = (suggestions.data ?? []).map(option);
  const active = isOpen ? state.picker.active : NONE;

  const open = (position = NONE) => update({ picker: { id, active: position } });
  const close = () => state.picker?.id === id && update({ picker: null });
  const pick = (chosen) => {
    close();
    onPick(chosen.value);
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isPicking = event.key === "Enter" && options[active];
    if (step || isPicking) event.preventDefault();
    if (step) open(Math.max(NONE, Math.min(active + step, options.length - 1)));
    else if (isPicking) pick(options[active]);
    else if (event.key === "Enter" || event.key === "Escape") close();
  };
  const oninput = ({ target }) => {
    onInput(target.value);
    open();
  };

  const input = h("input", {
    id,
    value,
    placeholder,
    autocomplete: "off",
    role: "combobox",
    "aria-controls": `${id}-options`,
    "aria-expanded": String(options.length > 0),
    "aria-activedescendant": options[active] && `${id}-option-${active}`,
    oninput,
    onkeydown,
    onclick: () => open(),
    onblur: close,
  });
  const line = (each, n) =>
    h(
      "li",
      {
        id: `${id}-option-${n}`,
        role: "option",
        "aria-selected": n === active,
        onclick: () => pick(each),
      },
      each.content,
    );
  // The field must keep the focus while an option is clicked, or the list would close first.
  const onmousedown = (event) => event.preventDefault();
  const list = h(
    "ul",
    { id: `${id}-options`, role: "listbox", hidden: !options.length, onmousedown },
    options.map(line),
  );
  return h("div.field.picker", {}, h("label", { for: id }, label), input, list);
}
