// From the form to a result: answers, or "no answer" with the best guess on request.
import { formatScore, showAnswers } from "./answers.js";
import { Channel } from "./api.js";
import { hideAttention, showAttention } from "./attention.js";
import { byId } from "./elements.js";
import { checkLengths, clearProblem, keepDrafts, readFields, showProblem } from "./form.js";

const TOP_K = 3;
const LIKELY_ENOUGH = 0.1; // an answer with a lower score is only a guess, from any model
const NO_ANSWER = "The text doesn't seem to answer that.";

const channel = new Channel(setProgress);
let shown = null; // the question and the context of the result on the page
let progress = ""; // what to say of a call that is under way

function setProgress(sentence) {
  progress = sentence;
  showStatus();
}

function showStatus() {
  const isEdited = shown !== null && shown.context !== readFields().context;
  const sentence = progress || (isEdited ? "The text has changed. Ask again." : "");
  if (byId("status").textContent !== sentence) byId("status").textContent = sentence; // or it is read out again
  document.body.classList.toggle("stale", sentence !== "");
}

// Gives null if a newer call took its place, or if there is a problem, which it shows.
async function fetchAnswers(query) {
  clearProblem();
  byId("announcement").textContent = "";
  setProgress("Reading…");
  try {
    const answers = await channel.post("answer", { ...query, top_k: TOP_K });
    if (answers) setProgress("");
    return answers;
  } catch (error) {
    fail(error);
    return null;
  }
}

function fail(error) {
  channel.abort();
  hideAttention();
  shown = null;
  byId("outcome").hidden = true;
  setProgress("");
  showProblem(error);
}

// With no answers, it offers the best guess.
function showResult(asked, answers, isGuess) {
  const [best] = answers;
  shown = asked;
  showStatus();
  byId("asked").textContent = asked.question;
  byId("verdict").textContent = !isGuess ? "" : best ? `${NO_ANSWER} These are only guesses.` : NO_ANSWER;
  byId("outcome").hidden = false;
  byId("guess").hidden = Boolean(best);
  byId("found").hidden = !best;
  if (best) {
    byId("announcement").textContent = `${isGuess ? "Best guess" : "Answer"}: ${best.answer}, ${formatScore(best.score)}`;
    showAnswers(asked.context, answers, (answer) => showAttention(asked, answer));
  } else {
    byId("announcement").textContent = NO_ANSWER;
    hideAttention();
    byId("guess").scrollIntoView({ block: "nearest" });
  }
}

async function ask(event) {
  event.preventDefault();
  try {
    checkLengths();
  } catch (error) {
    return fail(error);
  }
  const asked = readFields();
  const answers = await fetchAnswers(asked);
  if (!answers) return;
  const isLikely = answers[0]?.score >= LIKELY_ENOUGH;
  showResult(asked, isLikely ? answers : [], !isLikely);
}

async function guess() {
  if (progress) return; // or it would abort a newer question
  const answers = await fetchAnswers({ ...shown, min_score: 0 });
  if (!answers) return;
  const hadFocus = document.activeElement === byId("guess");
  showResult(shown, answers, true);
  if (hadFocus) byId("answers").querySelector("button")?.focus({ preventScroll: true });
}

keepDrafts();
document.querySelector("form").addEventListener("submit", ask);
document.querySelector("form").addEventListener("input", showStatus);
byId("guess").addEventListener("click", guess);
