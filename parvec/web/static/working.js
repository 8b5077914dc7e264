// Follows a job, and shows its page when it ends.

const panel = document.getElementById("working");
const [heading, bar, statement, seconds, form] = ["h1", "progress", "code", "[data-seconds]", "form"].map((selector) =>
  panel.querySelector(selector),
);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  fetch(form.action, { method: "POST", headers: { Accept: "application/json" } });
});

function finish(text) {
  const back = Object.assign(document.createElement("button"), { textContent: "Go back" });
  back.addEventListener("click", () => history.back());
  heading.textContent = text;
  bar.remove();
  form.replaceWith(back);
}

try {
  let state;
  while (!(state = await (await fetch(`./progress?job=${panel.dataset.job}`)).json()).ended) {
    if (heading.textContent !== state.doing) heading.textContent = state.doing;
    statement.textContent = state.statement;
    seconds.textContent = `${state.seconds} s so far. `;
    if (state.share) bar.value = state.share;
    else bar.removeAttribute("value");
  }
  if (state.isFile) finish("The file is in your downloads");
  // After a change of labels this address no longer leads to the job, and would start it again.
  if (state.isCancelled) location.replace(`./work?job=${panel.dataset.job}`);
  // Not a reload, which would tell the page that it has been seen before.
  else if (location.hash) location.reload();
  else location.replace(location.href);
} catch {
  finish("parvec has stopped. Start it again in the terminal.");
}
