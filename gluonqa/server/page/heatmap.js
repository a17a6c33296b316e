// One attention map as a table, with the context running across it.
import { byId, element } from "./elements.js";

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const frame = byId("map");

const transposed = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));
const isolate = (word) => `\u2068${word}\u2069`; // as <bdi> does, or Hebrew would reverse an arrow

// The frame keeps its height, so that the page doesn't move while the next map loads.
export function clearMap() {
  frame.style.minHeight = `${frame.offsetHeight}px`;
  frame.replaceChildren();
  byId("weight").textContent = "";
}

// Draws the map, scrolled to the answer, and returns how to read it.
export function drawMap({ context, maps, windowed }, name, answer) {
  const map = maps.find((each) => each.name === name);
  const turned = map.target === "question";
  let [down, across, weights] = turned
    ? [map.columns, map.rows, transposed(map.weights)]
    : [map.rows, map.columns, map.weights];
  const sentinels = across.length - context.length;
  const inAnswer = (_, index) => {
    const word = context[index - sentinels];
    return word !== undefined && answer.start < word.end && word.start < answer.end;
  };
  if (map.source === map.target) [down, weights] = [down.filter(inAnswer), weights.filter(inAnswer)];

  const peak = Math.max(1e-9, ...weights.map((row) => Math.max(...row)));
  const cell = (weight, y, x) => {
    const [from, to] = (turned ? [across[x], down[y]] : [down[y], across[x]]).map(isolate);
    const made = element("td", { title: `${from} → ${to}: ${weight.toFixed(3)}` });
    made.style.setProperty("--weight", weight / peak);
    return made;
  };
  const words = across.map((word, x) =>
    element("th", { scope: "col", className: inAnswer(word, x) ? "chosen" : "" }, element("span", {}, word)),
  );
  const rows = weights.map((row, y) =>
    element("tr", {}, element("th", { scope: "row" }, down[y]), ...row.map((weight, x) => cell(weight, y, x))),
  );
  const corner = element("th", { scope: "row" });
  frame.replaceChildren(element("table", {}, ...rows, element("tr", {}, corner, ...words)));
  frame.style.minHeight = "";
  frame.style.scrollPaddingLeft = `${corner.offsetWidth}px`; // the rows' names cover that much
  frame.scrollLeft = (frame.querySelector(".chosen")?.offsetLeft ?? 0) - (frame.clientWidth + corner.offsetWidth) / 2;
  byId("weight").textContent = "Choose a cell to read its weight.";

  const reading = turned
    ? "Each column is a word of the text, attending to the question."
    : `Each row is from the ${map.source === map.target ? "answer" : "question"}, attending to the text.`;
  const part = windowed ? " Only the part of the text that was read with this answer is shown." : "";
  return `${reading} The deepest blue is a weight of ${peak.toFixed(2)}.${part}`;
}

function pick(cell) {
  if (cell?.localName !== "td") return;
  frame.querySelector(".picked")?.classList.remove("picked");
  cell.classList.add("picked");
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
  byId("weight").textContent = cell.title;
}

frame.addEventListener("click", ({ target }) => pick(target));
frame.addEventListener("keydown", (event) => {
  const [step, rows] = [STEPS[event.key], frame.querySelector("table")?.rows];
  if (!step || !rows || event.altKey || event.metaKey) return;
  event.preventDefault();
  const picked = frame.querySelector(".picked");
  if (picked) pick(rows[picked.parentElement.rowIndex + step[0]]?.cells[picked.cellIndex + step[1]]);
  else pick(rows[0].cells[frame.querySelector(".chosen")?.cellIndex ?? 1]);
});
