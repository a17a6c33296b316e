// A list of answers, of which one is chosen.
import { cite, hasCollection } from "./collection.js";
import { byId, element } from "./elements.js";

const formatScore = (score) => (score < 0.01 ? "<1%" : score > 0.99 ? ">99%" : `${Math.round(100 * score)}%`);

// An answer in words, for a screen reader.
export function describeAnswer(found) {
  const origin = hasCollection ? `, in ${cite(found).textContent}` : "";
  return `${found.answer}, ${formatScore(found.score)}${origin}`;
}

// Chooses the first. `onChoice` is given each answer that is chosen.
export function showAnswers(answers, onChoice) {
  const buttons = answers.map((found, rank) =>
    element(
      "button",
      { onclick: () => choose(rank) },
      element("span", { className: "rank" }, rank + 1),
      element("bdi", {}, found.answer),
      element("progress", { value: found.score, ariaHidden: true }),
      element("small", {}, formatScore(found.score)),
      hasCollection ? cite(found) : "",
    ),
  );
  byId("answers").replaceChildren(...buttons.map((button) => element("li", {}, button)));

  function choose(rank) {
    buttons.forEach((button, each) => (button.ariaPressed = each === rank));
    onChoice(answers[rank]);
  }
  choose(0);
}
