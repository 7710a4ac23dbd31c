// Puts a [data-kept] form back as it was, after Back or a reload. The browser would do that by the
// fields' order, and without the seats that the parameters had added, so it is told not to.
import { explainChoices, refreshSeats } from "./forms.js";

const form = document.querySelector("[data-kept]");
const isTicked = (field) => ["checkbox", "radio"].includes(field.type);
const fields = () => [...form.querySelectorAll("[name]:not(button, [type=file], [type=hidden])")];
const keyOf = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);
const stateOf = (field) => (isTicked(field) ? field.checked : field.value);

function put(saved, some) {
  for (const field of some.filter((field) => keyOf(field) in saved)) {
    const state = saved[keyOf(field)];
    const isOffered = !field.options || [...field.options].some((option) => option.value === state);
    if (isOffered) field[isTicked(field) ? "checked" : "value"] = state;
  }
}

function unfoldWhatIsFilled() {
  for (const fold of form.querySelectorAll("[data-opens-if-filled]")) {
    fold.open ||= [...fold.querySelectorAll("[name]:not([type=hidden])")].some(stateOf);
  }
}

async function keep() {
  // One key for each entry in the history, so that a fresh visit gets a fresh form.
  const key = history.state?.key ?? `form-${Date.now()}`;
  history.replaceState({ key }, "");
  const saved = JSON.parse(sessionStorage.getItem(key));
  if (saved) {
    const present = fields();
    put(saved, present);
    const source = form.querySelector("[data-refresh]");
    if (source) await refreshSeats(source);
    put(saved, fields().filter((field) => !present.includes(field)));
    explainChoices();
  }
  unfoldWhatIsFilled();
  addEventListener("pagehide", () => {
    const states = fields().map((field) => [keyOf(field), stateOf(field)]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(states)));
  });
}

if (form) keep();

// A page that the browser kept whole still shows the choice that led away from it.
addEventListener("pageshow", ({ persisted }) => {
  for (const each of persisted ? document.forms : []) {
    each.ariaBusy = null;
    if (each.getAttribute("method") !== "post") each.reset();
  }
});
