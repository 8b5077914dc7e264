// Review: a key shows the next line at once. Labels are saved behind it, in order, and the shares
// and further lines are fetched beside that, so that nothing waits for the model.
// Only a key of the visitor's ever changes the line that is shown.

import { isBare, isTyping } from "./app.js";

const KEYS = "1234567890abcdefghijklm";
const FEWEST_WAITING = 10;
const MOST_RECENT = 5;
const SEEING_MS = 250; // nobody reads a line faster, so an earlier key was meant for the last one
const NEW_KEY_MS = 1000; // the same for a new sense's key, which its line no longer needs

const review = document.getElementById("review");
const [queue, choices, recent, waiting, saving, trouble, newSense] =
  ["queue", "choices", "recent", "waiting", "saving", "trouble", "new-sense"].map((id) => document.getElementById(id));

const offered = new Set(); // the ids of all lines that were ever in the queue
const given = []; // this page's labels, the latest last
const undone = [];
let shownAt = -Infinity;
let newest = null; // the choice that the last key made
let writes = Promise.resolve();
let unsaved = 0;
let isStale = false;
let isRefreshing = false;

const senses = () => [...choices.querySelectorAll(".choice")];
const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

async function post(path, values) {
  const body = new URLSearchParams([...new URLSearchParams(review.dataset.word), ...Object.entries(values)]);
  const response = await fetch(path, { method: "POST", body, headers: { Accept: "application/json" } });
  const answer = await response.json().catch(() => ({ error: "parvec refused it; reload the page" }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { now: answer.now });
  return answer;
}

async function elementsAt(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error("the senses could not be worked out; reload the page to see why");
  return [...new DOMParser().parseFromString(await response.text(), "text/html").body.children];
}

// It stays until it is closed. `again` is the text and the action of a button.
function complain(what, error, again) {
  const item = copyOf("a-trouble");
  const reason = error instanceof TypeError ? "parvec does not answer; start it again" : error.message;
  item.querySelector("span").textContent = `${what}: ${reason}`;
  if ([...trouble.querySelectorAll("span")].some((old) => old.textContent === item.querySelector("span").textContent)) return;
  const button = item.querySelector("[data-again]");
  if (again) Object.assign(button, { textContent: again[0], hidden: false }).addEventListener("click", again[1]);
  item.addEventListener("click", ({ target }) => target.closest("button") && item.remove());
  trouble.append(item);
}

// `change` runs after all earlier ones.
function write(change) {
  unsaved += 1;
  show();
  writes = writes.then(async () => {
    await change();
    unsaved -= 1;
    refresh();
  });
}

function label(choice) {
  const line = queue.firstElementChild;
  if (!line) return;
  advance();
  undone.length = 0;
  give({ line, choice, name: choice.dataset.name, was: "" });
}

function give(label) {
  Object.assign(label, { steps: [], state: "saving…" });
  given.push(label);
  write(() => save(label).catch((error) => refuse(label, error)));
}

async function save(label) {
  const { line, choice, name, was } = label;
  const where = choice.dataset.id ? { to: choice.dataset.id } : { name };
  label.steps.push((await post("./label", { id: line.dataset.id, [`was.${line.dataset.id}`]: was, ...where })).step);
  if (choice.querySelector(".unnamed")) {
    // It is refused if the sense has a name by now, which then stands.
    const named = await post("./label", { sense: `:${choice.dataset.id}`, name }).catch(() => null);
    if (named) label.steps.push(named.step);
    choice.querySelector(".name").classList.remove("unnamed");
  }
  label.state = "";
}

function refuse(label, error) {
  label.state = "not saved";
  const what = `“${label.name}” is not saved for “${excerpt(label.line)}”`;
  const again = () => give({ ...label, was: error.now?.sense_id ?? "" });
  complain(what, error, [error.now ? "Replace it with mine" : "Try again", again]);
  if (error.now) scatter();
}

function undo() {
  const label = given.pop();
  if (!label) return void (saving.textContent = "This page has no label to take back.");
  undone.push(label);
  queue.prepend(label.line);
  shownAt = -Infinity; // it has been read
  newest = null;
  write(async () => {
    try {
      for (const step of label.steps.toReversed()) await post("./undo", { step });
      if (label.steps.length > 1) label.choice.querySelector(".name").classList.add("unnamed");
      if ("isNew" in label.choice.dataset) label.choice.dataset.id = ""; // the sense may be gone
    } catch (error) {
      complain("Not undone", error);
    }
  });
}

function redo() {
  const label = undone.pop();
  if (!label) return void (saving.textContent = "This page has no label to give again.");
  label.line.remove();
  shownAt = performance.now();
  give({ ...label });
}

function advance() {
  queue.firstElementChild?.remove();
  shownAt = performance.now();
  newest = null;
  if (queue.children.length < FEWEST_WAITING) refresh(); // even while labels are still being saved
  show();
}

// A colleague has the same lines in the same order, so ours are shuffled.
function scatter() {
  const later = [...queue.children].slice(1).map((line) => [Math.random(), line]);
  queue.append(...later.sort((a, b) => a[0] - b[0]).map(([, line]) => line));
}

function excerpt(line) {
  const mark = line.querySelector("mark");
  const [before, after] = [mark.previousSibling, mark.nextSibling].map((node) => node?.textContent ?? "");
  return `${before.length > 30 ? "…" : ""}${before.slice(-30)}${mark.textContent}${after.slice(0, 30)}${after.length > 30 ? "…" : ""}`;
}

function show() {
  waiting.hidden = queue.children.length > 0;
  waiting.textContent =
    unsaved || isRefreshing ? "Choosing more lines…" : "No more lines are on offer. Reload to see any that you skipped.";
  saving.textContent = unsaved ? "Saving…" : given.length + undone.length && !trouble.children.length ? "Saved" : "";
  senses().forEach((choice, place) => (choice.querySelector("kbd").textContent = KEYS[place] ?? ""));
  const items = given.slice(-MOST_RECENT).map(({ line, name, state }) => {
    const item = copyOf("a-label");
    [name, excerpt(line), state].forEach((text, place) => (item.children[place].textContent = text));
    return item;
  });
  recent.replaceChildren(...items.reverse());
  const mark = queue.querySelector("mark");
  if (mark) mark.parentElement.scrollTop ||= mark.offsetTop - mark.parentElement.clientHeight / 2;
}

async function refresh() {
  isStale = true;
  show();
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    while (isStale) {
      isStale = false;
      if (queue.children.length < FEWEST_WAITING) enqueue(await elementsAt(`${review.dataset.lines}&top=${wanted()}`));
      showSenses(await elementsAt(review.dataset.senses));
      show();
    }
  } catch (error) {
    complain("The shares are out of date", error);
  }
  isRefreshing = false;
  show();
}

// Lines that were skipped, or are still waiting, may be offered again.
const wanted = () => 2 * FEWEST_WAITING + offered.size - given.filter(({ state }) => !state).length;

function enqueue(lines) {
  if (!queue.children.length) shownAt = performance.now();
  for (const line of lines.filter((line) => !offered.has(line.dataset.id))) {
    offered.add(line.dataset.id);
    queue.append(line);
  }
  show();
}

// A key keeps its sense for as long as the page is open.
function showSenses(fresh) {
  const accuracy = fresh.pop();
  document.getElementById("accuracy").replaceWith(accuracy);
  const rows = new Set(senses());
  for (const sense of fresh) {
    const { id, name } = sense.dataset;
    const isSame = ({ dataset }) => (dataset.id ? dataset.id === id : dataset.name.toLowerCase() === name.toLowerCase());
    const old = [...rows].find(isSame);
    if (!old) {
      accuracy.before(sense);
      continue;
    }
    rows.delete(old);
    old.classList.remove("is-gone");
    old.dataset.id = id;
    for (const part of [".tally", "button .small"]) old.querySelector(part).replaceWith(sense.querySelector(part));
    if (sense.querySelector(".unnamed")) continue; // the name on offer stays as it was seen
    old.dataset.name = name;
    old.querySelector(".name").replaceWith(sense.querySelector(".name"));
  }
  for (const row of rows) {
    if ("isNew" in row.dataset) row.dataset.id = "";
    else row.classList.add("is-gone");
  }
  dropLabelled(new Set(accuracy.dataset.labelled.split(" ")));
}

function dropLabelled(ids) {
  const own = new Set(undone.map(({ line }) => line));
  const taken = [...queue.children].slice(1).filter((line) => ids.has(line.dataset.id) && !own.has(line));
  for (const line of taken) line.remove();
  if (taken.length) scatter();
}

function choose(choice) {
  if (choice.matches(".is-gone")) saving.textContent = "That sense is gone: it was merged, or lost its lines.";
  else if (performance.now() - shownAt > (choice === newest ? NEW_KEY_MS : SEEING_MS)) label(choice);
  else saving.textContent = "That key came too soon for this line, and was left out.";
}

function addSense(name) {
  let choice = senses().find(({ dataset }) => dataset.name.toLowerCase() === name.toLowerCase() && dataset.id);
  if (!choice || choice.matches(".is-gone")) {
    choice = copyOf("a-choice");
    choice.dataset.name = choice.querySelector(".name").textContent = name;
    document.getElementById("accuracy").before(choice);
  }
  label(choice);
  newest = choice;
}

function skip() {
  if (performance.now() - shownAt > SEEING_MS) advance();
}

function start() {
  for (const line of queue.children) offered.add(line.dataset.id);
  show();
  choices.addEventListener("click", ({ target }) => target.closest("button") && choose(target.closest(".choice")));
  newSense.addEventListener("submit", (event) => {
    event.preventDefault();
    const box = newSense.elements.name;
    if (box.value.trim()) addSense(box.value.trim());
    box.value = "";
    box.blur();
  });
  const acts = { n: () => newSense.elements.name.focus(), s: skip, u: undo, r: redo };
  for (const button of newSense.querySelectorAll("[data-key]")) button.addEventListener("click", acts[button.dataset.key]);
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") newSense.elements.name.blur();
    if (isTyping(event) || !isBare(event) || event.repeat || event.key.length > 1) return;
    const choice = senses()[KEYS.indexOf(event.key)];
    if (choice) choose(choice);
    if (choice || acts[event.key]) event.preventDefault();
    acts[event.key]?.();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

if (review) start();
