// What differs when the server has a collection of documents, which takes the text's place.
import { element } from "./elements.js";

export const hasCollection = document.documentElement.dataset.source === "collection";

// Gives an answer its `reading`: the question, and the context in which `start` and `end` count.
export function locate(asked, answer) {
  if (!hasCollection) return { ...answer, reading: asked };
  return { ...answer, start: answer.text_start, end: answer.text_end, reading: { ...asked, context: answer.text } };
}

// The file and the place of an answer or a passage.
export const cite = ({ source, place }) => element("cite", {}, element("bdi", {}, source), place && `, ${place}`);
