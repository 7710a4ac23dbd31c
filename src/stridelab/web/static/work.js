// Says what the server is doing, once a request has taken longer than a moment.

const QUIET_MILLISECONDS = 800;
const POLL_MILLISECONDS = 400;
const toast = document.getElementById("work");
const pause = (milliseconds) => new Promise((go) => setTimeout(go, milliseconds));

async function report(key) {
  const began = Date.now();
  await pause(QUIET_MILLISECONDS);
  try {
    for (;;) {
      const { doing } = await (await fetch(`/work/${key}`)).json();
      if (!doing) break;
      toast.textContent = `${Math.round((Date.now() - began) / 1000)} s: ${doing}`;
      await pause(POLL_MILLISECONDS);
    }
  } catch {
    // The request itself will say that the server has gone.
  }
  toast.textContent = "";
}

// The address of a request that is about to be sent, and is to be reported on.
export function watched(address) {
  if (!toast) return address;
  const key = Math.random().toString(36).slice(2);
  const url = new URL(address, location.href);
  url.searchParams.set("work", key);
  report(key);
  return url;
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[download][href^='/']");
  if (!link) return;
  const plain = link.getAttribute("href");
  link.href = watched(plain);
  setTimeout(() => link.setAttribute("href", plain));
});
