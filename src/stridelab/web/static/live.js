// Keeps a [data-live] region current. The server holds each request until there is news.
import { watched } from "./work.js";

const RETRY_MILLISECONDS = 1000;
const served = new WeakMap();
const connection = document.getElementById("connection");

// Inside [data-parts], a child that the server has not changed stays as it is, with whatever has
// been typed, opened, scrolled or focused in it.
function remember(parent) {
  for (const child of parent.children) {
    served.set(child, child.outerHTML);
    if ("parts" in child.dataset) remember(child);
  }
}

function merge(parent, fresh) {
  const before = new Map([...parent.children].map((child) => [child.id, child]));
  const after = [...fresh.children].map((child) => {
    const old = child.id && before.get(child.id);
    if (old && "parts" in old.dataset) merge(old, child);
    else if (!old || served.get(old) !== served.get(child)) return child;
    return old;
  });
  for (const child of [...parent.children]) if (!after.includes(child)) child.remove();
  after.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

// The keyboard follows play to the next decision, unless it is busy somewhere else.
function focusMove() {
  if (document.activeElement !== document.body) return;
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  const typed = document.querySelector("#move-form :is([name=action], [name=part])");
  const next = (hasKeyboard && typed) || document.querySelector("#move-form .question");
  next?.focus({ preventScroll: true });
  next?.select?.();
}

function show(region, html) {
  const fresh = Object.assign(document.createElement("div"), { innerHTML: html });
  const question = () => region.querySelector("[data-announce] :is(.question, .kicker)")?.parentNode;
  const before = question();
  remember(fresh);
  merge(region, fresh);
  if (question() && question() !== before) {
    document.getElementById("news").textContent = question().innerText.slice(0, 300);
    focusMove();
  }
}

// A browser allows a server only a few connections, so a hidden tab gives its own up.
function whileVisible() {
  const hiding = new AbortController();
  const abort = () => hiding.abort();
  document.addEventListener("visibilitychange", abort, { once: true, signal: hiding.signal });
  return hiding;
}

async function follow(region) {
  let version = region.dataset.version;
  for (;;) {
    while (document.hidden) {
      await new Promise((go) => document.addEventListener("visibilitychange", go, { once: true }));
    }
    const address = new URL(region.dataset.live, location.href);
    address.searchParams.set("seen", version);
    const request = whileVisible();
    try {
      const response = await fetch("slow" in region.dataset ? watched(address) : address, { signal: request.signal });
      const answer = await response.json();
      connection.textContent = answer.error ?? "";
      if (answer.html !== undefined) show(region, answer.html);
      version = answer.version ?? version;
      if (answer.end || (answer.error && response.status < 429)) return;
      if (answer.error) throw new Error(answer.error);
    } catch {
      if (!request.signal.aborted) {
        connection.textContent ||= "Reconnecting. Nothing is lost.";
        await new Promise((go) => setTimeout(go, RETRY_MILLISECONDS));
        version = "";
      }
    } finally {
      request.abort();
    }
  }
}

for (const region of document.querySelectorAll("[data-live]")) {
  remember(region);
  focusMove();
  follow(region);
}
