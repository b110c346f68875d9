// The user and query being looked at, which follow the admin from screen to screen.

import { api } from "./api.js";
import { field, h } from "./dom.js";

// A link can preset them, as `?user=ana&query=party`.
const preset = new URLSearchParams(location.search);
export const subject = { user: preset.get("user") ?? "", query: preset.get("query") ?? "" };

export function userField() {
  const suggestions = h("datalist", { id: "users" });
  const suggest = async () => {
    const path = `users?prefix=${encodeURIComponent(subject.user)}`;
    const users = await api("GET", path).catch(() => []);
    suggestions.replaceChildren(...users.map((value) => h("option", { value })));
  };
  const input = bound("user", { onfocus: suggest }, suggest);
  input.setAttribute("list", suggestions.id);
  return [field("User", input), suggestions];
}

export const queryField = () => field("Query", bound("query", { placeholder: "Press / to focus" }));

function bound(name, properties, afterInput) {
  const oninput = (event) => {
    subject[name] = event.target.value;
    afterInput?.();
  };
  return h("input", { name, value: subject[name], autocomplete: "off", oninput, ...properties });
}
