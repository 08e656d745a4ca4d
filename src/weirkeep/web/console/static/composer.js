// Keeps the focus, the open folds and what is being typed while the server draws the composer anew.
"use strict";

on("change", "[data-fills]", async (picker) => {
  if (!picker.files[0]) return;
  const bytes = new Uint8Array(await picker.files[0].arrayBuffer());
  const encoding = { 255: "utf-16le", 254: "utf-16be" }[bytes[0]] ?? "utf-8";
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    text = new TextDecoder("windows-1252").decode(bytes);
  }
  picker.form.elements[picker.dataset.fills].value = text;
});

if (document.getElementById("composer")) {
  const form = () => document.getElementById("composer");
  const find = (selector) => form().querySelector(selector);
  const stateOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
  const fields = () => [...form().querySelectorAll("input[id], select[id], textarea[id]")];
  let [sent, pressed, waiting, folds, typedSince, isBusy, usedKeys] = [new Map(), null, null, [], [], false, false];

  // With the arrow keys, each option that is passed is a change.
  on("keydown", "#composer", () => (usedKeys = true));
  on("pointerdown", "#composer", () => (usedKeys = false));
  const renew = () => form().requestSubmit(find("#renew"));
  on("change", "#composer [data-renews]", (select) => (usedKeys ? (select.dataset.due = "") : renew()));
  on("focusout", "#composer [data-due]", () => setTimeout(() => find("[data-due]") && !isBusy && renew(), 200));
  on("input", "#composer", (changed, { target }) => target.name.startsWith("inputs.") || (changed.dataset.unsaved = ""));
  on("click", "[data-presses]", (box) => document.getElementById(box.dataset.presses).click());
  addEventListener("beforeunload", (event) => "unsaved" in form().dataset && event.preventDefault());

  // A button that is pressed while an answer is awaited is pressed again once that has come.
  document.addEventListener("submit", (event) => {
    if (event.target !== form() || !isBusy) return;
    if (!waiting || event.submitter?.id !== "renew") waiting = event.submitter;
    event.preventDefault();
    event.stopPropagation();
  }, true);

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt !== form()) return;
    pressed = detail.triggeringEvent?.submitter;
    for (const name of ["do", "adopt"]) delete detail.parameters[name];
    if (pressed?.name) detail.parameters[pressed.name] = pressed.value;
    sent = new Map(fields().map((each) => [each.id, stateOf(each)]));
    isBusy = true;
  });
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target !== form()) return;
    // A sign-in page in place of the form would take the draft with it.
    detail.shouldSwap &&= detail.serverResponse.includes('id="composer"');
    folds = [...form().querySelectorAll("details[open][id]")].map((each) => each.id);
    typedSince = fields().filter((each) => sent.get(each.id) !== stateOf(each));
  });
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.requestConfig.elt !== form()) return;
    // The form was not replaced.
    [isBusy, waiting] = [false, null];
    find("[aria-busy]")?.removeAttribute("aria-busy");
    const notice = document.getElementById("outdated");
    notice.hidden = false;
    notice.firstElementChild.textContent = "The server did not take that. Your draft is still here: try again, after signing in in another tab if need be.";
  });
  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target.id === "composer") carryOn();
    for (const button of document.querySelectorAll("[data-press]")) {
      button.removeAttribute("data-press");
      form().requestSubmit(button);
    }
  });

  on("keydown", "#assembly-request", (field, event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit(document.getElementById("assembly-ask"));
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt.id !== "assembling") return;
    // It is sent the composer's fields, but no credential that is being typed there.
    for (const field of form().querySelectorAll("[type=password]")) delete detail.parameters[field.name];
  });
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id === "assembling") detail.shouldSwap &&= detail.serverResponse.includes('id="assembling"');
  });
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    const panel = detail.requestConfig.elt;
    if (panel.id !== "assembling" || !panel.isConnected) return;
    panel.querySelector("[aria-busy]")?.removeAttribute("aria-busy");
    const notice = document.getElementById("assembly-trouble");
    notice.hidden = false;
    notice.textContent = "The server did not take that. Try again, after signing in in another tab if need be.";
  });
  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target.id === "assembling" && document.activeElement === document.body) document.getElementById("assembly-answer")?.focus();
  });

  function carryOn() {
    isBusy = false;
    document.getElementById("outdated").hidden = true;
    for (const id of folds) document.getElementById(id)?.setAttribute("open", "");
    const [verb, ...place] = pressed?.name === "do" ? JSON.parse(pressed.value) : [];
    // After these, the same place may hold something else.
    if (!["up", "down", "remove"].includes(verb)) {
      for (const old of typedSince) {
        const field = document.getElementById(old.id);
        if (field) field[old.type === "checkbox" ? "checked" : "value"] = stateOf(old);
      }
    }
    if (verb === "up" || verb === "down") {
      place.push(place.pop() + (verb === "up" ? -1 : 1));
      const button = (way) => find(`button:enabled[value="${CSS.escape(JSON.stringify([way, ...place]))}"]`);
      (button(verb) ?? button(verb === "up" ? "down" : "up"))?.focus();
    } else if (verb === "remove") {
      // Not the next item's Remove, which now has the same id.
      (find("#add-step") ?? find(".tabs [aria-current]")).focus({ preventScroll: true });
    } else if (pressed?.matches("[data-seeks]") || (verb === "save" && find(".notice.bad"))) {
      find("[aria-invalid]")?.focus();
    } else if (pressed?.matches("[data-opens]")) {
      find(".opener[aria-expanded=true]")?.focus();
    } else if (document.activeElement === document.body) {
      find(".tabs [aria-current]").focus({ preventScroll: true });
    }
    const again = waiting && (waiting.isConnected ? waiting : document.getElementById(waiting.id));
    waiting = null;
    pressed?.removeAttribute("aria-busy");
    if (again) form().requestSubmit(again);
  }
}
