// Small comforts on top of pages that work without them.
"use strict";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const found = event.target.closest?.(selector);
    if (found) handle(found, event);
  });
}

on("click", "[data-menu]", (button) => {
  button.ariaExpanded = String(button.ariaExpanded !== "true");
});

on("click", "[data-theme-switch]", () => {
  const root = document.documentElement;
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
  document.cookie = `weirkeep_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

on("click", "[data-copy]", async (button) => {
  const code = button.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Only a secure page may write to the clipboard.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

on("submit", "form[method=post]", (form, event) => {
  if (form.querySelector("[aria-busy]") || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    event.preventDefault();
  } else {
    event.submitter?.setAttribute("aria-busy", "true");
  }
});
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("[data-search]");
  if (event.key === "/" && search && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// A list that is filtered here keeps its ticks, and whatever was typed into its rows.
on("input", "[data-filters]", (form) => {
  const list = document.querySelector(form.dataset.filters);
  const [text, role] = [form.elements.q.value.toLowerCase(), form.elements.role.value];
  for (const row of list.querySelectorAll("tr[data-name]")) {
    row.hidden = !row.dataset.name.toLowerCase().includes(text) || (role !== "" && row.dataset.role !== role);
  }
  list.querySelector("[data-none-shown]").hidden = list.querySelector("tr[data-name]:not([hidden])") !== null;
  countTicks();
});
on("submit", "[data-filters]:not([data-partial])", (_, event) => event.preventDefault());

on("change", "[data-tick-all]", (all) => {
  for (const box of all.form.querySelectorAll("tr:not([hidden]) [name=table]")) box.checked = all.checked;
});
on("change", "#proposals", countTicks);

function countTicks() {
  const label = document.querySelector("[data-ticked]");
  if (!label) return;
  const count = (rows) => document.querySelectorAll(`#proposals ${rows} [name=table]:checked`).length;
  const [ticked, hidden] = [count("tr"), count("tr[hidden]")];
  label.textContent = `${ticked} selected${hidden ? `, ${hidden} of them filtered out` : ""}.`;
  const shown = [...document.querySelectorAll("#proposals tr:not([hidden]) [name=table]")];
  document.querySelector("[data-tick-all]").checked = shown.length > 0 && shown.every((box) => box.checked);
}
countTicks();

const linkForm = document.querySelector("[data-from-fragment]");
if (linkForm && location.hash) {
  linkForm.elements[linkForm.dataset.fromFragment].value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  linkForm.submit();
}

on("input", "[data-narrows]", (search) => {
  for (const option of document.querySelector(search.dataset.narrows).children) {
    option.hidden = !option.textContent.toLowerCase().includes(search.value.toLowerCase());
  }
});

// A key that is held down must not answer the next page's question as well.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`)?.click();
});
