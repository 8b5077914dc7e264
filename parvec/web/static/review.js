// Review: a key shows the next line at once. Labels are saved behind it, in order, and the shares
// and further lines are fetched beside that, so that nothing waits for the model.

import { isBare, isTyping } from "./app.js";

const KEYS = "1234567890abcdefghijklm";
const FEWEST_WAITING = 10;

const review = document.getElementById("review");
const [queue, choices, waiting, saving, trouble, newSense] =
  ["queue", "choices", "waiting", "saving", "trouble", "new-sense"].map((id) => document.getElementById(id));

const seen = new Set(); // the ids of all lines that were ever in the queue
const labelled = []; // the lines whose labels this page saved, the latest last
let writes = Promise.resolve();
let unsaved = 0;
let isStale = false;
let isRefreshing = false;

async function post(path, values) {
  const body = new URLSearchParams([...new URLSearchParams(review.dataset.word), ...Object.entries(values)]);
  const response = await fetch(path, { method: "POST", body, headers: { Accept: "application/json" } });
  const answer = await response.json().catch(() => ({ error: "parvec refused it; reload the page" }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function elementsAt(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error("the senses could not be worked out; reload the page to see why");
  return [...new DOMParser().parseFromString(await response.text(), "text/html").body.children];
}

function complain(what, error) {
  const reason = error instanceof TypeError ? "parvec does not answer; start it again" : error.message;
  trouble.textContent = `${what}: ${reason}`;
  trouble.hidden = false;
}

// `change` gives the server's answer. It runs after all earlier ones.
function write(change, what) {
  unsaved += 1;
  saving.textContent = "Saving…";
  saving.className = "end";
  trouble.hidden = true;
  writes = writes.then(async () => {
    const answer = await change().catch((error) => complain(what, error));
    if ((unsaved -= 1)) return;
    saving.textContent = trouble.hidden ? answer.text : "";
    saving.className = "end is-saved";
    refresh();
  });
}

function label(name) {
  const line = queue.firstElementChild;
  if (!line) return;
  advance();
  write(async () => {
    try {
      const answer = await post("./label", { id: line.dataset.id, name });
      labelled.push(line);
      return answer;
    } catch (error) {
      putBack(line);
      throw error;
    }
  }, "Not saved, so the line is shown again");
}

function undo() {
  write(async () => {
    const answer = await post("./undo", {});
    if (labelled.length) putBack(labelled.pop());
    return answer;
  }, "Not undone");
}

function advance() {
  queue.firstElementChild?.remove();
  if (queue.children.length < FEWEST_WAITING) refresh(); // even while labels are still being saved
  showWaiting();
}

function putBack(line) {
  queue.prepend(line);
  showWaiting();
}

function showWaiting() {
  waiting.hidden = queue.children.length > 0;
  waiting.textContent =
    unsaved || isRefreshing ? "Choosing more lines…" : "No more lines are on offer. Reload to see any that you skipped.";
}

async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  showWaiting();
  try {
    while (isStale) {
      isStale = false;
      if (queue.children.length < FEWEST_WAITING) enqueue(await elementsAt(`${review.dataset.lines}&top=${wanted()}`));
      showSenses(await elementsAt(review.dataset.senses));
    }
  } catch (error) {
    if (trouble.hidden) complain("The shares are out of date", error);
  }
  isRefreshing = false;
  showWaiting();
}

// Lines that were skipped, or are still waiting, may be offered again.
const wanted = () => 2 * FEWEST_WAITING + seen.size - labelled.length;

function enqueue(lines) {
  for (const line of lines.filter((line) => !seen.has(line.dataset.id))) {
    seen.add(line.dataset.id);
    queue.append(line);
  }
  showWaiting();
}

// A key keeps its name for as long as the page is open, whatever becomes of the senses.
function showSenses(fresh) {
  const rows = [...choices.children];
  for (const row of rows) row.classList.add("is-gone");
  // Names are matched first: a key's name may have gone to other lines than those of its unnamed sense.
  const hasKey = (sense) => rows.some((row) => row.dataset.name === sense.dataset.name);
  for (const sense of [...fresh.filter(hasKey), ...fresh.filter((sense) => !hasKey(sense))]) {
    const same = (key) => rows.find((row) => row.dataset[key] === sense.dataset[key] && row.matches(".is-gone"));
    const isUnnamed = sense.querySelector(".unnamed");
    const old = same("name") ?? (isUnnamed && same("sense")?.querySelector(".unnamed") && same("sense"));
    if (!old) {
      choices.append(sense);
      continue;
    }
    old.classList.remove("is-gone");
    old.dataset.sense = sense.dataset.sense;
    old.querySelector(".name").classList.toggle("unnamed", Boolean(isUnnamed));
    for (const part of [".tally", "button .small"]) old.querySelector(part).replaceWith(sense.querySelector(part));
  }
  giveKeys();
}

function giveKeys() {
  choices.querySelectorAll("kbd").forEach((key, place) => (key.textContent = KEYS[place] ?? ""));
}

function start() {
  for (const line of queue.children) seen.add(line.dataset.id);
  giveKeys();
  choices.addEventListener("click", ({ target }) => {
    if (target.closest("button")) label(target.closest(".choice").dataset.name);
  });
  newSense.addEventListener("submit", (event) => {
    event.preventDefault();
    const box = newSense.elements.name;
    if (box.value.trim()) label(box.value);
    box.value = "";
    box.blur();
  });
  document.getElementById("skip").addEventListener("click", advance);
  document.getElementById("undo").addEventListener("click", undo);
  document.querySelector("[data-undo]").addEventListener("submit", (event) => {
    event.preventDefault();
    undo();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") newSense.elements.name.blur();
    if (isTyping(event) || !isBare(event) || event.repeat || event.key.length > 1) return;
    const choice = choices.children[KEYS.indexOf(event.key)];
    const act = { n: () => newSense.elements.name.focus(), s: advance, u: undo }[event.key];
    if (choice) label(choice.dataset.name);
    if (choice || act) event.preventDefault();
    act?.();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

if (review) start();
