// A draft is the Tune screen's form as it was typed, and the revision that it was begun from.
// Keeping the text means that nothing half-typed is lost, or mistaken for a value.

import { state } from "./state.js";
import { setWork } from "./work.js";

export const RANGES = { weight: [0, 100], boost: [1, 1000], multiplier: [0.000001, 100] };
const MOST_MEANINGS = 4;
const USUAL_MULTIPLIER = "0.1";

/** Until something is edited there is no draft, and the form follows what is live. */
export const currentDraft = () => state.work.draft ?? liveDraft();

export function editDraft(changes) {
  const draft = { ...currentDraft(), ...changes };
  setWork({ draft: JSON.stringify(draft) === JSON.stringify(liveDraft()) ? null : draft });
}

export function addSynonym(word, meaning) {
  const [lines, added] = [
    currentDraft().synonyms.split("\n").filter(Boolean),
    `${word} = ${meaning}`,
  ];
  editDraft({ synonyms: (lines.includes(added) ? lines : [...lines, added]).join("\n") });
}

/** A value of null is one that has yet to be typed. Returns the rule's position. */
export function addRule(column, value = null) {
  const { rules } = currentDraft();
  const known = rules.findIndex((rule) => rule.column === column && rule.value === value);
  if (known < 0) editDraft({ rules: [...rules, { column, value, factor: USUAL_MULTIPLIER }] });
  return known < 0 ? rules.length : known;
}

const liveDraft = () => draftOf(state.live.revision.tuning, state.live.revision.number);

export function draftOf({ pins, boosts, synonyms, rules }, base) {
  const lines = Object.entries(synonyms).map(
    ([word, meanings]) => `${word} = ${meanings.join(", ")}`,
  );
  return {
    base,
    pins: asTexts(pins),
    boosts: asTexts(boosts),
    synonyms: lines.join("\n"),
    rules: rules.map((rule) => ({ ...rule, factor: String(rule.factor) })),
    note: "",
  };
}

export const asTexts = (numbers) =>
  Object.fromEntries(Object.entries(numbers).map(([n, x]) => [n, String(x)]));

/** The tuning that a draft stands for, without the parts that `problems` names. */
export function tuningOf(draft) {
  const problems = [];
  const tuning = {
    pins: readNumbers(draft.pins, "weight", problems),
    boosts: readNumbers(draft.boosts, "boost", problems),
    synonyms: readSynonyms(draft.synonyms, problems),
    rules: readRules(draft.rules, problems),
  };
  return { tuning, problems };
}

export function isInRange(text, kind) {
  const [lowest, highest] = RANGES[kind];
  return text.trim() !== "" && Number(text) >= lowest && Number(text) <= highest;
}

const rangeProblem = (what, kind) => `Give ${what} a number from ${RANGES[kind].join(" to ")}.`;

export function readNumbers(texts, kind, problems) {
  const numbers = {};
  for (const [name, text] of Object.entries(texts)) {
    if (isInRange(text, kind)) numbers[name] = Number(text);
    else problems.push(rangeProblem(`the ${kind} ${name}`, kind));
  }
  return numbers;
}

/** A word that has several lines has the meanings of all. */
function readSynonyms(text, problems) {
  const found = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [word, after = "", ...others] = line.split("=").map((part) => part.trim());
    const given = after
      .split(",")
      .map((meaning) => meaning.trim())
      .filter(Boolean);
    const meanings = [...new Set([...(found.get(word) ?? []), ...given])];
    if (!word || !given.length || others.length)
      problems.push(`Write “${line.trim()}” as word = meaning, meaning.`);
    else if (meanings.length > MOST_MEANINGS)
      problems.push(`Give “${word}” at most ${MOST_MEANINGS} meanings.`);
    else found.set(word, meanings);
  }
  return Object.fromEntries(found);
}

function readRules(rows, problems) {
  const rules = [];
  for (const { column, value, factor } of rows) {
    if (value === null) problems.push(`Give the rule on ${column} a value.`);
    else if (!isInRange(factor, "multiplier"))
      problems.push(rangeProblem(`the rule ${column}=${value}`, "multiplier"));
    else rules.push({ column, value: value.trim(), factor: Number(factor) });
  }
  return rules;
}
