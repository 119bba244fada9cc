// Shortcuts and conveniences. Every page works without them.
"use strict";

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".drop[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

function moveAlongRows(step) {
  const rows = [...document.querySelectorAll("main tbody tr")].filter((row) => row.querySelector("a"));
  const here = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(here + step, 0)]?.querySelector("a").focus();
}

function onKey(event) {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (event.key === "Escape") closeMenus();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea"))
    event.target.form.requestSubmit();
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") moveAlongRows(event.key === "j" ? 1 : -1);
  if (event.key === "x") event.target.closest("tr")?.querySelector("[name^=pick]")?.click();
  if (event.key === "b") document.querySelector(".bulk .button")?.focus();
  if (event.key === "n" && document.querySelector("[name=note]")) {
    event.preventDefault();
    document.querySelector("[name=note]").focus();
  }
  if (event.key === "/") {
    event.preventDefault();
    const box = document.querySelector("main [type=search]") ?? document.querySelector("[type=search]");
    box?.focus();
    box?.select();
  }
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => closeMenus(event.target.closest(".drop")));
document.querySelector(".all")?.addEventListener("change", (event) => {
  for (const box of document.querySelectorAll("[name^=pick]")) box.checked = event.target.checked;
});
document.querySelector(".back")?.addEventListener("click", () => history.back());
