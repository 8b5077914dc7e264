// Follows the server's work: on a page of progress, and beside any page for a download.

export const asJson = (address, method = "GET") =>
  fetch(address, { method, headers: { Accept: "application/json" } }).then((response) => response.json());

const duration = (seconds) => (seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);

// Shows the job in a panel until it ends, and gives its last state.
export async function follow(job, panel) {
  const [doing, bar, time] = ["[data-doing]", "progress", "[data-time]"].map((part) => panel.querySelector(part));
  panel.querySelector("[data-cancel]").addEventListener("click", (event) => {
    event.preventDefault();
    asJson(`./cancel?job=${job}`, "POST");
  });
  let state;
  while (!(state = await asJson(`./progress?job=${job}`)).ended) {
    if (doing.textContent !== state.doing) doing.textContent = state.doing;
    panel.querySelector("code")?.replaceChildren(state.statement);
    const left = state.left === null ? "" : `, and about ${duration(state.left)} left of this step`;
    time.textContent = `${duration(state.seconds)} so far${left}. `;
    if (state.share) bar.value = state.share;
    else bar.removeAttribute("value");
  }
  return state;
}

// The page stays as it is, however long the file takes.
export async function download(link) {
  const panel = document.getElementById("download").content.firstElementChild.cloneNode(true);
  const say = (text) => panel.querySelector("div").replaceChildren(text);
  panel.querySelector("[data-dismiss]").addEventListener("click", () => panel.remove());
  document.getElementById("notices").append(panel);
  try {
    const { job } = await asJson(link.href);
    const state = await follow(job, panel);
    const address = `./work?job=${job}`;
    if (state.isFile) Object.assign(document.createElement("a"), { href: address, download: "" }).click();
    const said = state.isFile ? state.notes.join(" ") : (await asJson(address)).error;
    if (said) say(said);
    else panel.remove();
  } catch {
    say("parvec does not answer. Start it again, and open its new address.");
  }
}
