// Has each form sent once. The pages also work without their scripts.

const PATIENCE = 10_000; // milliseconds until a form that led to no new page can be sent again
const CONTROLS = "button, a.button, a.tool";

// The second click of a double click may land on the next page, where another row has moved up.
addEventListener("click", (event) => {
  const control = event.target.closest("form[method=post] button, [data-stay]");
  if (control && event.detail > 1) event.preventDefault();
});

// So may an Enter key that is held down.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches(CONTROLS)) event.preventDefault();
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), PATIENCE);
});

addEventListener("pageshow", (event) => {
  if (event.persisted) for (const form of document.forms) form.ariaBusy = null;
});
