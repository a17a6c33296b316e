// Calls to the server, of which only the newest counts.
const PATIENCE_MS = 8000;
const SLOW = "The server is slow to answer, and may be busy or stuck. You can wait, or ask again.";

// One call at a time. Aborting the last also takes it out of the server's queue.
export class Channel {
  #controller = new AbortController();
  #onSlow;

  // `onSlow` is given a sentence to show while a call takes long.
  constructor(onSlow) {
    this.#onSlow = onSlow;
  }

  abort() {
    this.#controller.abort();
  }

  // Gives the response's JSON, or null if the call was aborted. A refusal throws its `detail`.
  async post(path, body) {
    this.abort();
    const { signal } = (this.#controller = new AbortController());
    const timer = setTimeout(this.#onSlow, PATIENCE_MS, SLOW);
    try {
      const found = await fetchJson(path, body, signal);
      return signal.aborted ? null : found;
    } catch (error) {
      if (signal.aborted) return null;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}

async function fetchJson(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error("The server can't be reached. Check that it is running, and ask again.");
  });
  const found = await response.json().catch(() => null);
  if (response.ok && found) return found;
  throw new Error(found?.detail ?? `The server's reply (status ${response.status}) can't be read. Ask again.`);
}
