// The text under the answers, with their marks. Without answers, it is the closest passage.
import { cite, hasCollection } from "./collection.js";
import { byId, element } from "./elements.js";

const CODE = /^(?:[ \t]+\S|```|~~~)/m; // an indented line, or a fence
const passage = byId("passage");

// Shows the chosen answer's context, and marks each of the answers that were read in it.
export function showMarked(answers, chosen) {
  const { reading, stale } = chosen;
  const characters = Array.from(reading.context); // offsets count code points, where a string counts UTF-16
  const cut = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let done = 0;
  for (const answer of answers.filter((each) => each.reading === reading).sort((a, b) => a.start - b.start)) {
    const mark = element("mark", { className: answer === chosen ? "chosen" : "" }, cut(answer.start, answer.end));
    mark.dataset.rank = answers.indexOf(answer) + 1;
    pieces.push(cut(done, answer.start), mark);
    done = answer.end;
  }
  fill([...pieces, cut(done)], "The text, with the answers marked", stale);
  byId("closest").hidden = true;

  const mark = passage.querySelector(".chosen");
  passage.scrollTop = mark.offsetTop - passage.clientHeight / 3;
  mark.scrollIntoView({ block: "nearest" });
}

// `found` is a search's best passage, if there is one.
export function showClosest(found) {
  byId("excerpt").hidden = !found;
  if (!found) return;
  fill([found.text], "The closest passage", found.stale);
  byId("closest").replaceChildren("The closest passage:", cite(found));
  byId("closest").hidden = false;
  passage.scrollTop = 0;
}

function fill(pieces, label, isStale) {
  passage.replaceChildren(...pieces);
  passage.ariaLabel = label;
  passage.classList.toggle("code", hasCollection && CODE.test(passage.textContent));
  byId("changed").hidden = !isStale;
  byId("excerpt").hidden = false;
}
