// Ticked lines last across the pages of one word, in this tab, until they are moved. Each is kept
// with the label that it was seen to have.

const form = document.querySelector("[data-lines]:has(.mover)");

function start() {
  const key = `ticks ${form.dataset.lines}`;
  const ticks = new Map(JSON.parse(sessionStorage.getItem(key)));
  const boxes = [...form.querySelectorAll("[name=id]")];
  const elsewhere = () => [...ticks].filter(([id]) => !boxes.some((box) => box.value === id));

  function keep() {
    for (const box of boxes) {
      if (box.checked) ticks.set(box.value, form.elements[`was.${box.value}`]?.value ?? "");
      else ticks.delete(box.value);
    }
    sessionStorage.setItem(key, JSON.stringify([...ticks]));
    const others = elsewhere().length ? ` (${elsewhere().length} on other pages)` : "";
    form.querySelector("[data-count]").textContent = `${ticks.size} line${ticks.size === 1 ? "" : "s"}${others}`;
    for (const button of form.querySelectorAll(".mover button")) button.disabled = !ticks.size;
  }

  function restore() {
    for (const box of boxes) box.checked = ticks.has(box.value);
    keep();
  }

  let last = null;
  form.addEventListener("click", ({ target, shiftKey }) => {
    if ("untick" in target.dataset) {
      ticks.clear();
      return restore();
    }
    if (target.type !== "checkbox") return;
    const ends = [last, target].map((box) => boxes.indexOf(box)).sort((a, b) => a - b);
    const span = shiftKey && ends[0] >= 0 ? boxes.slice(ends[0], ends[1] + 1) : [];
    for (const box of "all" in target.dataset ? boxes : span) box.checked = target.checked;
    last = target;
    keep();
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [id, was] of elsewhere()) {
      formData.append("id", id);
      if (was) formData.append(`was.${id}`, was);
    }
    sessionStorage.removeItem(key); // if the move is refused, that page has them
  });
  restore();
}

if (form) start();
