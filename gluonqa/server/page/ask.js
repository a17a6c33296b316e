// From the form to a result: answers, or "no answer" with the best guess on request.
import { describeAnswer, showAnswers } from "./answers.js";
import { Channel } from "./api.js";
import { hideAttention, showAttention } from "./attention.js";
import { hasCollection, locate } from "./collection.js";
import { byId } from "./elements.js";
import { checkLengths, clearProblem, keepDrafts, readFields, showProblem } from "./form.js";
import { showClosest, showMarked } from "./passage.js";

const TOP_K = 3;
const LIKELY_ENOUGH = 0.1; // an answer with a lower score is only a guess, from any model
const NO_ANSWER = `${hasCollection ? "The documents don't" : "The text doesn't"} seem to answer that.`;
const NO_GUESS = "There is nothing to guess from. Ask in other words.";

const channel = new Channel(setProgress);
let shown = null; // the fields that gave the result on the page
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
async function fetchList(path, body) {
  clearProblem();
  byId("announcement").textContent = "";
  setProgress("Reading…");
  try {
    const found = await channel.post(path, body);
    if (found) setProgress("");
    return found;
  } catch (error) {
    fail(error);
    return null;
  }
}

const fetchAnswers = (query) => fetchList("answer", { ...query, top_k: TOP_K });
const fetchClosest = ({ question }) => (hasCollection ? fetchList("search", { query: question, top_k: 1 }) : []);

function fail(error) {
  channel.abort();
  hideAttention();
  shown = null;
  byId("outcome").hidden = true;
  setProgress("");
  showProblem(error);
}

function showOutcome(asked, verdict, announcement) {
  shown = asked;
  showStatus();
  byId("asked").textContent = asked.question;
  byId("verdict").textContent = verdict;
  byId("announcement").textContent = announcement;
  byId("outcome").hidden = false;
}

function showFound(asked, answers, isGuess) {
  const verdict = isGuess ? `${NO_ANSWER} These are only guesses.` : "";
  showOutcome(asked, verdict, `${isGuess ? "Best guess" : "Answer"}: ${describeAnswer(answers[0])}`);
  byId("guess").hidden = true;
  byId("found").hidden = false;
  const located = answers.map((answer) => locate(asked, answer));
  showAnswers(located, (chosen) => {
    showMarked(located, chosen);
    showAttention(chosen);
  });
}

// It offers the best guess.
function showNoAnswer(asked, closest) {
  showOutcome(asked, NO_ANSWER, NO_ANSWER);
  byId("guess").hidden = false;
  byId("found").hidden = true;
  showClosest(closest);
  hideAttention();
  byId("guess").scrollIntoView({ block: "nearest" });
}

function showNoGuess(asked) {
  showOutcome(asked, `${NO_ANSWER} ${NO_GUESS}`, NO_GUESS);
  byId("guess").hidden = true;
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
  if (answers[0]?.score >= LIKELY_ENOUGH) return showFound(asked, answers, false);
  const passages = await fetchClosest(asked);
  if (passages) showNoAnswer(asked, passages[0]);
}

async function guess() {
  if (progress) return; // or it would abort a newer question
  const answers = await fetchAnswers({ ...shown, min_score: 0 });
  if (!answers) return;
  const hadFocus = document.activeElement === byId("guess");
  if (answers.length) showFound(shown, answers, true);
  else showNoGuess(shown);
  const next = answers.length ? byId("answers").querySelector("button") : byId("question");
  if (hadFocus) next.focus({ preventScroll: true });
}

keepDrafts();
document.querySelector("form").addEventListener("submit", ask);
document.querySelector("form").addEventListener("input", showStatus);
byId("guess").addEventListener("click", guess);
