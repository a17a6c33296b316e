// A list of answers, and their text with each marked in it.
import { byId, element } from "./elements.js";

export const formatScore = (score) => (score < 0.01 ? "<1%" : score > 0.99 ? ">99%" : `${Math.round(100 * score)}%`);

// Chooses the first. `onChoice` is given each answer that is chosen.
export function showAnswers(text, answers, onChoice) {
  const marks = markAnswers(text, answers);
  const buttons = answers.map(({ answer, score }, rank) =>
    element(
      "button",
      { onclick: () => choose(rank) },
      element("span", { className: "rank" }, rank + 1),
      element("bdi", {}, answer),
      element("progress", { value: score, ariaHidden: true }),
      element("small", {}, formatScore(score)),
    ),
  );
  byId("answers").replaceChildren(...buttons.map((button) => element("li", {}, button)));

  function choose(rank) {
    buttons.forEach((button, each) => (button.ariaPressed = each === rank));
    marks.forEach((mark, each) => mark.classList.toggle("chosen", each === rank));
    byId("passage").scrollTop = marks[rank].offsetTop - byId("passage").clientHeight / 3;
    marks[rank].scrollIntoView({ block: "nearest" });
    onChoice(answers[rank]);
  }
  choose(0);
}

// Fills the passage, and returns the marks by rank.
function markAnswers(text, answers) {
  const characters = Array.from(text); // offsets count code points, where a string counts UTF-16
  const cut = (start, end) => characters.slice(start, end).join("");
  const marks = answers.map(({ start, end }) => element("mark", {}, cut(start, end)));
  const pieces = [];
  let done = 0;
  for (const rank of [...answers.keys()].sort((a, b) => answers[a].start - answers[b].start)) {
    marks[rank].dataset.rank = rank + 1;
    pieces.push(cut(done, answers[rank].start), marks[rank]);
    done = answers[rank].end;
  }
  byId("passage").replaceChildren(...pieces, cut(done));
  return marks;
}
