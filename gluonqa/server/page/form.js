// The fields: their drafts, their limits, and what is wrong with them in the page's own words.
import { hasCollection } from "./collection.js";
import { byId } from "./elements.js";

if (hasCollection) {
  byId("context").remove();
  byId("question").defaultValue = ""; // the example is about the text
  byId("question").dataset.ifLong = "Shorten it.";
}

const fields = [...document.querySelectorAll("form [name]")]; // named as in the API
const nameOf = (field) => `The ${field.labels[0].textContent.toLowerCase()}`;
const count = (number) => number.toLocaleString("en");

// Half an emoji becomes U+FFFD, as the server takes only valid Unicode.
export const readFields = () => Object.fromEntries(fields.map(({ name, value }) => [name, value.toWellFormed()]));

// What is typed outlasts Back and a reload, but not the tab.
export function keepDrafts() {
  for (const field of fields) {
    ifStorageWorks(() => (field.value = sessionStorage.getItem(field.name) ?? field.value));
    field.addEventListener("input", () => ifStorageWorks(() => sessionStorage.setItem(field.name, field.value)));
  }
}

function ifStorageWorks(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error; // as when storage is full, or forbidden
  }
}

// Throws for a field that is too long. The server can't name the field if the whole body is.
export function checkLengths() {
  for (const field of fields) {
    const [length, limit] = [Array.from(field.value).length, Number(field.dataset.limit)];
    if (length > limit) {
      const fact = `${nameOf(field)} has ${count(length)} characters, and the limit is ${count(limit)}.`;
      throw Object.assign(new Error(`${fact} ${field.dataset.ifLong}`), { field });
    }
  }
}

// An error is about its `field`, or else the one with which the server's message begins, if any.
export function showProblem({ message, field }) {
  field ??= fields.find(({ name }) => new RegExp(`^(The )?${name}\\b`).test(message));
  const isBlank = field && message.endsWith("is blank.");
  byId("problem").textContent = isBlank
    ? `${nameOf(field)} is blank. ${field.dataset.ifBlank}`
    : message.replace(/\bcontext\b/g, "text");
  for (const each of fields) each.ariaInvalid = each === field;
  field?.focus();
}

export function clearProblem() {
  byId("problem").textContent = "";
  for (const field of fields) field.ariaInvalid = false;
}
