// Sends forms without leaving the page, so that a fault never costs what was typed or chosen.
// The server answers {error}, {go: address}, {html} for the element named by data-into, or {}.
import { watched } from "./work.js";

async function send(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body });
    const unreadable = { error: `The server failed (status ${response.status}).` };
    return await response.json().catch(() => unreadable);
  } catch {
    return { error: "The server cannot be reached. Try again in a moment." };
  }
}

export function explainChoices() {
  for (const select of document.querySelectorAll("[data-explains]")) {
    select.nextElementSibling.textContent = select.selectedOptions[0].title;
  }
}

function complain(form, message) {
  const alert = form.querySelector(".alert");
  alert.textContent = message ?? "";
  if (message) alert.scrollIntoView({ block: "nearest" });
}

// A result goes once what it came from has changed, and so does one that is still on its way.
let changes = 0;
function clearResult(form, cause) {
  const result = "clears" in form.dataset && document.getElementById(form.dataset.into);
  if (!result || result.contains(cause)) return;
  changes++;
  result.replaceChildren();
}
document.addEventListener("input", ({ target }) => target.form && clearResult(target.form, target));

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new FormData(form, event.submitter);
  const result = document.getElementById(form.dataset.into);
  form.ariaBusy = "true";
  complain(form, null);
  if (!form.contains(result)) clearResult(form, form);
  const changesBefore = changes;
  const answer = await send(watched(form.getAttribute("action")), body);
  if (answer.error || !("once" in form.dataset)) form.ariaBusy = null;
  if (answer.error) {
    complain(form, answer.error);
  } else if (answer.go) {
    location.assign(answer.go);
  } else if (answer.html && changes === changesBefore) {
    result.innerHTML = answer.html;
    result.focus({ preventScroll: true });
    result.scrollIntoView({ block: "nearest" });
  }
});

function setText(field, text) {
  field.value = text;
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
}

// What the user wrote is never lost to an example or a file: a button brings it back.
export function fill(field, text) {
  const own = field.value;
  const examples = [...document.querySelectorAll("button[data-fills], [data-fills] option")];
  if (own.trim() && own !== text && !examples.some((example) => example.value.trim() === own.trim())) {
    const start = own.trim().split("\n")[0].slice(0, 24);
    const back = Object.assign(document.createElement("button"), { type: "button", className: "small back" });
    back.textContent = `Bring back my text: ${start}…`;
    back.addEventListener("click", () => {
      back.remove();
      fill(field, own);
    });
    field.after(back);
  }
  setText(field, text);
}

// A file for a field of code is opened in that field, so that what is sent is what is shown.
document.addEventListener("change", async ({ target: chooser }) => {
  if (!chooser.dataset.opens || !chooser.files.length) return;
  const body = new FormData();
  body.set("game", chooser.dataset.game);
  body.set(chooser.name, chooser.files[0]);
  const answer = await send("/solve/text", body);
  chooser.value = "";
  complain(chooser.form, answer.error);
  if (answer.error) return;
  const field = document.getElementById(chooser.dataset.opens);
  fill(field, answer.text);
  for (const note of answer.notes) keepNote(field, note);
});

// A note on how the file was read is shown, and sent with the form, until the text is changed.
function keepNote(field, note) {
  const shown = Object.assign(document.createElement("p"), { className: "notice", textContent: note });
  shown.append(Object.assign(document.createElement("input"), { type: "hidden", name: "note", value: note }));
  field.parentElement.append(shown);
  field.addEventListener("input", () => shown.remove(), { once: true });
}

// Which seats there are, and who can fill them, depends on the parameters.
let latestRefresh = 0;
export async function refreshSeats(source) {
  const form = source.closest("form");
  const refresh = ++latestRefresh;
  const answer = await send(source.dataset.refresh, new FormData(form));
  if (refresh !== latestRefresh) return;
  form.querySelector(".alert").textContent = answer.error ?? "";
  if (answer.error) return;

  // Seats that remain are left alone: someone may be choosing in them by now.
  const container = document.getElementById(source.dataset.into);
  const fresh = Object.assign(document.createElement("div"), { innerHTML: answer.html });
  const shape = (place) => {
    const agents = place.querySelector("select");
    return agents ? [agents.name, ...[...agents.options].map((option) => option.value)].join() : "";
  };
  const before = [...container.children];
  const kept = (place) => before.find((old) => shape(old) === shape(place)) ?? place;
  const after = [...fresh.children].map(kept);
  if (after.length !== before.length || after.some((place, index) => place !== before[index])) {
    container.replaceChildren(...after);
    explainChoices();
  }
}
document.addEventListener("change", ({ target }) => {
  const source = target.closest("[data-refresh]");
  if (source && !target.dataset.opens) refreshSeats(source);
});
