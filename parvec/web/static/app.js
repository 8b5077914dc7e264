// Comforts that every page has. The pages work without them.

import { download } from "./jobs.js";
import { comeBack, navigationType } from "./place.js";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const on = (selector, type, handle) =>
  all(selector).forEach((element) => element.addEventListener(type, (event) => handle(element, event)));

export const isTyping = (event) => event.target.matches("input:not([type=checkbox]), textarea, select");
export const isBare = (event) => !(event.ctrlKey || event.metaKey || event.altKey);

// For locked.js, which brings bookmarks here.
localStorage.setItem("folder", new URL(".", location).pathname);

const search = document.getElementById("search");
on("#search", "input", async (box, event) => {
  if (!event.inputType || event.inputType === "insertReplacementText") {
    return box.value && box.form.requestSubmit(); // a completion was picked
  }
  const typed = box.value;
  const response = await fetch(`./complete?${new URLSearchParams({ q: typed })}`).catch(() => null);
  const words = response?.ok ? await response.json() : [];
  if (box.value === typed) box.list.replaceChildren(...words.map((word) => new Option("", word)));
});

function closeMenus(except) {
  all("details.menu[open]").forEach((menu) => (menu.open = menu.contains(except)));
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("focusin", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    const open = event.target.closest("details[open]");
    open?.querySelector("summary").focus();
    open?.removeAttribute("open");
    document.querySelector(".notice")?.remove();
  }
  if (isTyping(event) || !isBare(event)) return;
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
    search.select();
  }
  const turn = { "[": "prev", "]": "next" }[event.key];
  if (turn) document.querySelector(`a[rel=${turn}]`)?.click();
});

on("textarea", "keydown", (box, event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    box.form.requestSubmit();
  }
});

// Arrow keys change a closed menu at each step, so there the choice waits for Apply.
let isStepping = false;
on("[data-submit]", "keydown", (_, { key }) => (isStepping = key.startsWith("Arrow")));
on("[data-submit]", "keyup", () => (isStepping = false));
on("[data-submit]", "change", (control) => isStepping || control.form.requestSubmit());

on("[data-dismiss]", "click", (button) => button.closest(".notice").remove());
on("[data-back]", "click", () => history.back());
on(".tools details", "toggle", (tool) => tool.open && tool.querySelector("input:not([type=hidden]), select")?.focus());

// Empty fields would only lengthen the address.
on("[data-tidy]", "formdata", (_, { formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

// A second press would label, or undo, twice.
on("form[method=post]", "submit", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 1500);
});

on("form:has([name=back])", "formdata", comeBack);

on("[data-most-bytes]", "submit", (form, event) => {
  const files = all("[type=file]", form).flatMap((input) => [...input.files]);
  const isTooLarge = files.reduce((sum, file) => sum + file.size, 0) > form.dataset.mostBytes;
  if (isTooLarge) event.preventDefault();
  form.querySelector("[role=status]").textContent = isTooLarge
    ? "These files are over the limit. Choose fewer, or zip them."
    : "Copying the files…";
});

on("a[href^='./download?']", "click", (link, event) => {
  event.preventDefault();
  download(link);
});

// INTO is a download, but not again on a reload or on Back.
if (navigationType === "navigate") document.querySelector("[data-at-once]")?.click();
