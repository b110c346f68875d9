// The fields for the user, query and item being looked at. Submitting them changes the address.

import { h } from "../dom.js";
import { go } from "../model/address.js";
import { state, update } from "../model/state.js";
import { field, form } from "./controls.js";
import { itemName } from "./hits.js";
import { picker } from "./picker.js";

const typed = (name) => state.typed[name] ?? state.view[name];
const type = (name, text) => update({ typed: { ...state.typed, [name]: text } });
const submit = (changes) => go({ ...state.typed, ...changes });

export const subjectForm = (submitLabel, ...fields) => form(submitLabel, submit, fields);

export function queryField() {
  const oninput = ({ target }) => type("query", target.value);
  return field(
    "Query",
    h("input", { id: "query", value: typed("query"), autocomplete: "off", oninput }),
  );
}

export function userField() {
  return picker({
    ...bound("user"),
    label: "User",
    call: { path: "users", query: { prefix: typed("user") } },
    option: (user) => ({ value: user, content: user }),
  });
}

export function itemField(label) {
  const text = typed("item").trim();
  return picker({
    ...bound("item"),
    label,
    placeholder: "Its name or id",
    call: text ? { path: "items", query: { text } } : null,
    option: (item) => ({ value: item.id, content: itemName(item) }),
  });
}

function bound(id) {
  return {
    id,
    value: typed(id),
    onInput: (text) => type(id, text),
    onPick: (value) => submit({ [id]: value }),
  };
}
