// What every form needs of the browser: to be sent once, and to keep the reader's place.
// The pages also work without this script.

const PATIENCE = 10_000; // milliseconds until a form that led to no new page can be sent again
const CONTROLS = "button, a.button, a.tool";

// The second click of a double click may land on the next page, where another row has moved up.
addEventListener("click", (event) => {
  const control = event.target.closest("form[method=post] button, [data-stay]");
  if (control && event.detail > 1) event.preventDefault();
  else if (control) notePlace(control);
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

// A place is a row's height on the screen, and the rows that may stand there next, best first.
// A control outside the rows, such as Undo, returns to the place that was noted last.
function notePlace(control) {
  const row = control.closest("[data-row]");
  if (row) {
    const ids = [...document.querySelectorAll("[data-row]")].map((each) => each.id);
    const at = ids.indexOf(row.id);
    sessionStorage.place = JSON.stringify({
      ids: [...ids.slice(at), ...ids.slice(0, at).reverse()],
      top: row.getBoundingClientRect().top,
      control: [...row.querySelectorAll(CONTROLS)].indexOf(control),
    });
  }
  if (row || control.closest(".notice")) sessionStorage.returningTo = location.pathname;
}

function returnToPlace({ ids, top, control }) {
  const row = ids.map((id) => document.getElementById(id)).find(Boolean);
  if (!row) return;
  scrollBy(0, row.getBoundingClientRect().top - top);
  const controls = row.querySelectorAll(CONTROLS);
  (controls[control] ?? controls[0])?.focus({ preventScroll: true });
}

if (sessionStorage.returningTo === location.pathname && sessionStorage.place) {
  returnToPlace(JSON.parse(sessionStorage.place));
} else {
  delete sessionStorage.place;
}
delete sessionStorage.returningTo;
