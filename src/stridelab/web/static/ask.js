// A file belongs to one question. It stays while that is being completed, and goes with the next.
const form = document.querySelector("form[action='/ask']");
form.elements.text.addEventListener("input", () => {
  if (form.querySelector("[data-finished]")) form.elements.file.value = "";
});
