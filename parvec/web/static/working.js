// Follows a job, and shows its page when it ends.

import { follow } from "./jobs.js";

const panel = document.getElementById("working");

function finish(text) {
  const back = Object.assign(document.createElement("button"), { textContent: "Go back" });
  back.addEventListener("click", () => history.back());
  panel.querySelector("h1").textContent = text;
  panel.querySelector("progress").remove();
  panel.querySelector("form").replaceWith(back);
}

try {
  const state = await follow(panel.dataset.job, panel);
  if (state.isFile) finish("The file is in your downloads");
  // After a change of labels this address no longer leads to the job, and would start it again.
  if (state.isCancelled) location.replace(`./work?job=${panel.dataset.job}`);
  // Not a reload, which would tell the page that it has been seen before.
  else if (location.hash) location.reload();
  else location.replace(location.href);
} catch {
  finish("parvec has stopped. Start it again in the terminal.");
}
