// The controls that edit a draft tuning. Each calls `changed` after it has written to the draft.

import { button, field, h } from "./dom.js";

export function slider({ name, note, value, min = 0, max, limit, step, onChange }) {
  const range = h("input", { type: "range", id: `slider-${name}`, min, max: Math.max(max, value), step, value });
  const exact = h("input", { type: "number", min, max: limit, step: "any", value, ariaLabel: `${name}, exact` });
  for (const [source, other] of [[range, exact], [exact, range]]) {
    source.oninput = () => {
      if (source.value === "") return;
      other.value = source.value;
      onChange(Number(source.value));
    };
  }
  const label = h("label", { htmlFor: range.id }, h("b", {}, name), ` ${note}`);
  return h("div.slider", {}, label, range, exact);
}

export function weightSliders(signals, draft, changed) {
  return Object.entries(signals).map(([name, signal]) =>
    slider({
      name,
      note: name in draft.pins ? `${signal.meaning} (pinned)` : signal.meaning,
      value: draft.pins[name] ?? signal.unpinned,
      max: 5,
      limit: 100,
      step: 0.05,
      onChange: (value) => changed((draft.pins[name] = value)),
    }),
  );
}

export function boostSliders(defaults, draft, changed) {
  return Object.entries(defaults).map(([name, usual]) =>
    slider({
      name,
      note: `(default ${usual})`,
      value: draft.boosts[name] ?? usual,
      min: 1,
      max: 100,
      limit: 1000,
      step: 0.5,
      onChange: (value) => changed((draft.boosts[name] = value)),
    }),
  );
}

export function synonymEditor(draft, changed) {
  const lines = Object.entries(draft.synonyms).map(([word, others]) => `${word} = ${others.join(", ")}`);
  const oninput = ({ target }) => {
    const pairs = target.value.split("\n").filter((line) => line.trim());
    const entries = pairs.map((line) => line.split("=")).map(([word, others = ""]) => [
      word.trim(),
      others.split(",").map((other) => other.trim()),
    ]);
    changed((draft.synonyms = Object.fromEntries(entries)));
  };
  const editor = h("textarea", { rows: 3, value: lines.join("\n"), placeholder: "cust = customer, client", oninput });
  return field("Synonyms, one word a line. They change the preview, but not past searches.", editor);
}

export function ruleEditor(columns, draft, changed) {
  const list = h("div");
  const row = (rule) => {
    const edit = (key, read) => ({ target }) => changed((rule[key] = read(target.value)));
    const options = columns.map((value) => h("option", { value, selected: value === rule.column }, value));
    const factor = { type: "number", step: "any", value: rule.factor, oninput: edit("factor", Number) };
    const element = h(
      "div.row",
      {},
      field("Column", h("select", { onchange: edit("column", String) }, options)),
      field("Value", h("input", { value: rule.value, oninput: edit("value", String) })),
      field("Multiplier", h("input", factor)),
      button("Remove", () => {
        element.remove();
        changed(draft.rules.splice(draft.rules.indexOf(rule), 1));
      }),
    );
    return element;
  };
  const add = () => {
    draft.rules.push({ column: columns.at(-1), value: "", factor: 0.1 });
    list.append(row(draft.rules.at(-1)));
    list.lastChild.querySelector("select").focus();
  };
  list.append(...draft.rules.map(row));
  return [h("h3", {}, "House rules"), list, h("p", {}, button("Add a rule", add))];
}
