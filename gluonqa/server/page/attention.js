// The attention behind the chosen answer, from the window of the text in which that was read.
import { Channel } from "./api.js";
import { byId } from "./elements.js";
import { clearMap, drawMap } from "./heatmap.js";

const say = (sentence) => (byId("legend").textContent = sentence);
const channel = new Channel(say);
let last = null; // a `reading` and its `explanation`, which may serve for another answer too

const covers = ({ context }, { start, end }) =>
  [start, end - 1].every((at) => context.some((token) => token.start <= at && at < token.end));

export function hideAttention() {
  channel.abort();
  byId("attention").hidden = true;
}

// The answer's `reading` has the question and the context.
export async function showAttention(answer) {
  const { reading } = answer;
  channel.abort();
  byId("attention").hidden = false;
  if (last?.reading !== reading || !covers(last.explanation, answer)) {
    clearMap();
    byId("maps").disabled = true;
    say("Loading…");
    const explanation = await channel.post("explain", { ...reading, at: answer.start }).catch((error) => {
      say(`The attention can't be shown. ${error.message}`);
    });
    if (!explanation) return;
    last = { reading, explanation };
  }
  const { explanation } = last;
  const shown = byId("maps").value;
  const redraw = () => say(drawMap(explanation, byId("maps").value, answer));
  byId("maps").replaceChildren(...explanation.maps.map(({ name }) => new Option(name, name, false, name === shown)));
  Object.assign(byId("maps"), { disabled: false, onchange: redraw });
  redraw();
}
