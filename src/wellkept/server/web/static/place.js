// Keeps the reader's place in a list, when a button in one of its rows leads back to it.

const CONTROLS = "button, a.button, a.tool";
const rows = () => [...document.querySelectorAll("[data-row]")];
const top = (row) => row.getBoundingClientRect().top;
const label = (control) => control.ariaLabel ?? control.textContent;

// A place is a row and those above it, each with its height on the screen.
// A control outside the rows, such as Undo, returns to the place that was noted last.
addEventListener("click", ({ target }) => {
  const control = target.closest("form[method=post] button, [data-stay]");
  const row = control?.closest("[data-row]");
  if (row) {
    const passed = rows().slice(0, rows().indexOf(row) + 1).reverse();
    sessionStorage.place = JSON.stringify({
      path: location.pathname,
      tops: passed.map((each) => [each.id, top(each)]),
      label: label(control),
    });
  }
  if (row || control?.closest(".notice")) sessionStorage.returning = "yes";
});

// If the row has gone, the nearest above it stays put, and whatever now follows gets the focus.
function returnTo(place) {
  const [[id, height]] = place.tops;
  const [anchorId, anchorHeight] = place.tops.find(([each]) => document.getElementById(each)) ?? [];
  const anchor = document.getElementById(anchorId);
  const row = anchorId === id ? anchor : (rows()[rows().indexOf(anchor) + 1] ?? anchor);
  if (!row) return;
  row.closest("details")?.setAttribute("open", "");
  scrollBy(0, anchor ? top(anchor) - anchorHeight : top(row) - height);
  const controls = [...row.querySelectorAll(CONTROLS)];
  const same = controls.find((control) => label(control) === place.label);
  (same ?? controls[0])?.focus({ preventScroll: true });
}

// The way back may lead through other pages, such as a form. It then ends with a notice.
const place = JSON.parse(sessionStorage.place ?? "null");
if (place?.path === location.pathname) {
  if (sessionStorage.returning || document.querySelector(".notice")) returnTo(place);
  else delete sessionStorage.place;
}
delete sessionStorage.returning;
