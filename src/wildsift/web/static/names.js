// The names that the project knows, and how a label is worded.

import { known } from "./api.js";

const key = (name) =>
  name
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();

export const aliases = ({ synonyms, scientific_name }) =>
  [...synonyms, scientific_name].filter(Boolean);

/** The species list's name for `typed`, which may be a synonym or spelt another way. */
export function listedName(typed) {
  const has = (each) => [each.name, ...aliases(each)].map(key).includes(key(typed));
  return known.state.species.find(has)?.name ?? typed;
}

export const sameSpecies = (a, b) => key(listedName(a)) === key(listedName(b));

/** Every name that is listed, asked for or known to a model, as {name, aliases}. */
export function allSpecies() {
  const { species, expected, targets, classes, guesses, labels } = known.state;
  const listed = new Map(species.map((each) => [each.name, aliases(each)]));
  const names = [
    ...listed.keys(),
    ...labels.map(([name]) => name),
    ...targets.map(listedName),
    ...expected,
    ...classes,
    ...guesses,
  ];
  return [...new Set(names)]
    .filter((name) => name !== "empty")
    .sort((a, b) => a.localeCompare(b))
    .map((name) => ({ name, aliases: listed.get(name) ?? [] }));
}

export const animals = (labels) => labels.filter(({ name }) => name !== "empty");

export const labelText = (labels) =>
  labels.map(({ name, count }) => (count ? `${name} × ${count}` : name)).join(", ");

function details({ sex, age, individual, flank, fields }) {
  const custom = Object.entries(fields ?? {}).map(([name, text]) => text && `${name}: ${text}`);
  return [sex, age, individual, flank && `${flank} flank`, ...custom].filter(Boolean).join(", ");
}

/** What labels say beyond their species and counts. */
export function detailText(labels) {
  const text = (label) => (labels.length > 1 ? `${label.name}: ${details(label)}` : details(label));
  return labels.filter(details).map(text).join("; ");
}

export const fullText = (labels) =>
  labels.map((each) => labelText([each]) + (details(each) && ` (${details(each)})`)).join(", ");
