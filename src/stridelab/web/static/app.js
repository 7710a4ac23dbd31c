// Small conveniences. The server makes all the HTML; forms.js sends, and live.js keeps it current.
import "./history.js";
import "./live.js";
import { explainChoices, fill } from "./forms.js";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

on("change", "[data-explains]", explainChoices);
on("change", "[data-follow]", (form) => form.submit());

const fillFrom = (source) => fill(document.getElementById(source.dataset.fills), source.value);
on("change", "select[data-fills]", fillFrom);
on("click", "button[data-fills]", fillFrom);

on("click", "[data-seats-people]", (button) => {
  for (const select of button.form.querySelectorAll("[data-explains]")) select.value = "human";
  explainChoices();
});

// Typing replaces a number that is already there, where it would otherwise add digits to it.
on("focusin", "input[inputmode]", (input) => input.select());

on("input", ".amount", (amount, event) => {
  const [slider, typed] = amount.querySelectorAll("input");
  if (event.target === typed) {
    if (typed.value && Number.isFinite(Number(typed.value))) slider.value = typed.value;
    return;
  }
  const [low, high] = [Number(slider.min), Number(slider.max)];
  const step = Number(slider.step) || 10 ** (Math.floor(Math.log10(high - low || 1)) - 2);
  const rounded = Number((Math.round(slider.value / step) * step).toPrecision(12));
  typed.value = Math.min(high, Math.max(low, rounded));
});

on("click", "[data-copy]", async (button) => {
  const words = (button.dataset.words ??= button.textContent);
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = words), 1500);
  } catch {
    // A page that is served over plain HTTP to another machine has no clipboard.
    prompt("Copy this:", button.dataset.copy);
  }
});

on("keydown", "body", (_, event) => {
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
  if (isPlain && !event.target.closest("input, select, textarea, [tabindex='0']")) {
    document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
  }
});

explainChoices();
