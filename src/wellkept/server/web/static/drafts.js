// Makes Back and Reload work on pages that the browser may not store.
//
// What was typed or ticked is kept for each entry in the tab's history, until something is erased
// or the visitor signs out. The entry itself holds only a random name, as browsers save it to disk.

const PREFIX = "wellkept draft ";
const FIELDS = "main :is(textarea[name], input[name]:not([type=hidden], [type=password]))";
const { address, dropDrafts } = document.body.dataset;

const fields = () => [...document.querySelectorAll(FIELDS)];
const property = (field) => (["checkbox", "radio"].includes(field.type) ? "checked" : "value");
const nameOf = (field) => (property(field) === "checked" ? `${field.name}=${field.value}` : field.name);
const isChanged = (field) =>
  property(field) === "checked" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;

if (dropDrafts !== undefined) {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) delete sessionStorage[key];
}

// The answer to a form takes an address that can be fetched, so that nothing is sent again.
const entry = history.state?.entry ?? PREFIX + crypto.getRandomValues(new Uint32Array(2)).join("");
history.replaceState({ entry }, "", address);

// A draft goes with what its page showed, so that a change since then is still noticed.
const seen = document.querySelector("main form:has(textarea, [type=checkbox]) [name=seen]");
const draft = JSON.parse(sessionStorage[entry] ?? "null");
if (draft) {
  for (const field of fields()) field[property(field)] = draft.values[nameOf(field)] ?? field[property(field)];
  if (seen && draft.seen) seen.value = draft.seen;
}

// A search that was sent has a page of its own, and this one keeps the query of its results.
addEventListener("submit", ({ target }) => {
  if (target.role === "search") addEventListener("pagehide", () => (target.reset(), keep()), { once: true });
});
addEventListener("pagehide", keep);

function keep() {
  const typed = fields().filter((field) => address || isChanged(field));
  const values = Object.fromEntries(typed.map((field) => [nameOf(field), field[property(field)]]));
  if (typed.length) sessionStorage[entry] = JSON.stringify({ values, seen: seen?.value });
  else delete sessionStorage[entry];
}
