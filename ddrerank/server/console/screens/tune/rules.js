// The house rules, each with the values that its column has and the items that it matches.

import { h } from "../../dom.js";
import { count } from "../../format.js";
import { addRule, editDraft } from "../../model/draft.js";
import { state, update } from "../../model/state.js";
import { button, field, numberInput, select } from "../../parts/controls.js";
import { itemName } from "../../parts/hits.js";
import { card, hint, row, warning } from "../../parts/layout.js";
import { picker } from "../../parts/picker.js";

// Where a catalog has one of these, it is the likeliest to need a rule.
const LIKELY_COLUMNS = ["status", "deprecated", "type", "parent_id"];

export const ruleId = (position) => `rule-${position}`;

export function rulesCard({ rules }, review) {
  const { columns } = state.live;
  const add = () => {
    const id = ruleId(addRule(LIKELY_COLUMNS.find((each) => columns.includes(each)) ?? columns[0]));
    update({ focus: id, picker: { id, active: -1 } });
  };
  return card(
    "House rules",
    hint(
      "A rule multiplies the score of the items that have a value, in every search. Below 1 it sinks them, however much they are used.",
    ),
    h(
      "div",
      {},
      rules.map((_, position) => ruleEditor(rules, position, review?.rules ?? [])),
    ),
    button("Add a rule", add),
  );
}

function ruleEditor(rules, position, counted) {
  const { column, value, factor } = rules[position];
  const edit = (changes) =>
    editDraft({ rules: rules.with(position, { ...rules[position], ...changes }) });
  const columns = [...new Set([...state.live.columns, column])].map((name) => [name, name]);
  const values = picker({
    id: ruleId(position),
    label: "Value",
    value: value ?? "",
    call: { path: "values", query: { column, text: value ?? "" } },
    option: (each) => ({
      value: each.value,
      content: [
        each.label ? itemName(each.label) : each.value,
        " ",
        h("span.faint", {}, `(${count(each.items, "item")})`),
      ],
    }),
    onInput: (text) => edit({ value: text }),
    onPick: (text) => edit({ value: text }),
  });
  const matched = counted.find((each) => each.column === column && each.value === value?.trim());
  return h(
    "div.rule",
    {},
    row(
      field(
        "Column",
        select(columns, column, (chosen) => edit({ column: chosen, value: null })),
      ),
      values,
      field(
        "Multiplier",
        numberInput("multiplier", factor, (text) => edit({ factor: text })),
      ),
      button("Remove", () => editDraft({ rules: rules.toSpliced(position, 1) })),
    ),
    matched && matchNote(matched),
  );
}

function matchNote({ items, label }) {
  return items
    ? hint(`Matches ${count(items, "item")}`, label && [": ", itemName(label)])
    : warning("Matches no item.");
}
