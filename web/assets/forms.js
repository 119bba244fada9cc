// Keeps what was typed until it is saved, and keeps a form from being sent twice. Every form works without this.
const OUTCOMES = ["#saved", "#already", "#unchanged"];
const DOUBLE_CLICK_MS = 700;
const DOUBLE_CLICK_PIXELS = 8;

function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

function remember(key, value) {
  try {
    if (value) sessionStorage.setItem(key, JSON.stringify(value));
    else sessionStorage.removeItem(key);
  } catch {
    // The browser refuses to store anything, and the server's own safeguards remain.
  }
}

function nameOf(form) {
  return form.elements.form?.value;
}

// A draft has each changed field, and the mark of the text that it was changed from.
function saveDraft(form) {
  const draft = {};
  for (const field of form.querySelectorAll("[data-draft]")) {
    const seen = form.elements[`${field.name}_seen`];
    if (field.value === field.dataset.draft) continue;
    draft[field.name] = field.value;
    if (seen) draft[seen.name] = seen.value;
  }
  const any = Object.keys(draft).length > 0;
  remember(`draft ${location.pathname}`, any && draft);
  form.querySelector(".unsaved").hidden = !any;
}

// A merge or a split can lead to another address, and the draft goes along.
function restoreDraft(form) {
  const sent = OUTCOMES.includes(location.hash) && recall("sent");
  const key = `draft ${sent ? sent.from : location.pathname}`;
  const refused = document.querySelector(".refusal") && recall("sent")?.form === nameOf(form);
  const draft = refused || sent?.form === nameOf(form) ? null : recall(key);
  remember(key, null);
  for (const [name, value] of Object.entries(draft ?? {})) if (form.elements[name]) form.elements[name].value = value;
  saveDraft(form);
  form.addEventListener("input", () => saveDraft(form));
}

// The one field of a small form is kept until that form is sent.
function keepField(field) {
  const key = `field ${location.pathname} ${field.name}`;
  field.value = recall(key) ?? field.value;
  field.addEventListener("input", () => remember(key, field.value));
  field.form.addEventListener("submit", () => remember(key, null));
}

// The second click of two may land on the page that the first one brought.
function onButtonClick(event) {
  if (!event.detail || event.target.closest("button")?.form?.method !== "post") return;
  const last = recall("click");
  const near = last && Math.hypot(last.x - event.clientX, last.y - event.clientY) < DOUBLE_CLICK_PIXELS;
  if (event.detail > 1 || (near && Date.now() - last.time < DOUBLE_CLICK_MS)) event.preventDefault();
  else remember("click", { x: event.clientX, y: event.clientY, time: Date.now() });
}

function onSubmit(event) {
  const form = event.target;
  if (form.method === "post") remember("sent", { from: location.pathname, form: nameOf(form) });
  if (form.querySelector(".running")) form.querySelector(".running").hidden = false;
}

// A page asks for the name once, and it holds for each of the page's forms.
function onFormData(event) {
  const name = document.querySelector("[name=by]");
  if (name && event.target.method === "post") event.formData.set("by", name.value);
}

for (const form of document.querySelectorAll("form:has([data-draft])")) restoreDraft(form);
document.querySelectorAll("[data-keep]").forEach(keepField);
// So that loading the page again does not say "Saved" again.
if (OUTCOMES.includes(location.hash)) {
  document.querySelector(location.hash)?.classList.add("shown");
  history.replaceState(null, "", location.pathname + location.search);
}
document.addEventListener("click", onButtonClick);
document.addEventListener("submit", onSubmit);
document.addEventListener("formdata", onFormData);
// Stopping the page closes its connection, which ends the query on the server.
for (const sign of document.querySelectorAll(".running")) {
  window.addEventListener("pageshow", () => (sign.hidden = true));
  sign.querySelector("button").addEventListener("click", () => {
    window.stop();
    sign.hidden = true;
  });
}
