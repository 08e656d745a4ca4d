// Completes an @, keeps what is being typed over a reload, and tells the server the browser's time zone.
"use strict";

{
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `weirkeep_timezone=${encodeURIComponent(zone)}`;
  if (zone && !document.cookie.split("; ").includes(cookie)) {
    document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
    const shown = document.querySelector("[data-zone]")?.dataset.zone;
    if (shown && shown !== zone && document.cookie.includes(cookie)) location.reload();
  }
}

for (const form of document.querySelectorAll("[data-chat]")) {
  const [box, list] = [form.elements.message, document.getElementById("mentions")];
  const options = [...list.children];
  const draft = `draft ${form.getAttribute("action")}`;
  let [offered, chosen] = [[], 0];

  const typedMention = () => box.value.slice(0, box.selectionStart).match(/(?<=^|\s)@[\w:./-]*$/)?.[0];

  const show = () => {
    list.hidden = offered.length === 0;
    list.classList.toggle("below", form.getBoundingClientRect().top < 310);
    for (const option of options) {
      option.hidden = !offered.includes(option);
      option.ariaSelected = String(option === offered[chosen]);
    }
    box.setAttribute("aria-activedescendant", offered[chosen]?.id ?? "");
    offered[chosen]?.scrollIntoView({ block: "nearest" });
  };

  const offer = (typed) => {
    const letters = typed?.slice(1).toLowerCase();
    const fits = ({ dataset }) => `${dataset.mention} ${dataset.name}`.toLowerCase().includes(letters);
    const rank = ({ dataset }) => (dataset.mention === letters) + dataset.mention.startsWith(letters);
    [offered, chosen] = [typed ? options.filter(fits).sort((a, b) => rank(b) - rank(a)) : [], 0];
    list.prepend(...offered);
    show();
  };

  const put = (text, start, end) => {
    box.setRangeText(text, start, end, "end");
    box.focus();
    box.dispatchEvent(new Event("input"));
  };
  const complete = (option) => put(`@${option.dataset.mention} `, box.selectionStart - (typedMention()?.length ?? 0), box.selectionStart);

  box.addEventListener("input", () => {
    sessionStorage.setItem(draft, box.value);
    offer(typedMention());
  });
  box.addEventListener("blur", () => offer());
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || event.shiftKey) return;
    if (offered.length && step) {
      chosen = (chosen + step + offered.length) % offered.length;
      show();
    } else if (offered.length && ["Enter", "Tab"].includes(event.key)) complete(offered[chosen]);
    else if (offered.length && event.key === "Escape") offer();
    else if (event.key === "Enter") form.requestSubmit(form.querySelector("button"));
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    const option = event.target.closest("[role=option]");
    if (option) complete(option);
  });
  form.addEventListener("submit", () => sessionStorage.removeItem(draft));
  for (const link of document.querySelectorAll("[data-insert]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      put(link.dataset.insert, 0, box.value.match(/^@\S* */)?.[0].length ?? 0);
    });
  }

  box.value ||= sessionStorage.getItem(draft) ?? "";
  box.setSelectionRange(box.value.length, box.value.length);
  box.focus({ preventScroll: true });

  // The latest answer stays in view while it grows, until the reader goes elsewhere.
  const following = new ResizeObserver(() => {
    document.querySelector(".turn:last-child")?.scrollIntoView();
    document.querySelector(".turn:last-child .decision")?.scrollIntoView({ block: "nearest" });
  });
  for (const turns of document.querySelectorAll(".turns")) following.observe(turns);
  for (const type of ["wheel", "touchmove", "pointerdown"]) addEventListener(type, () => following.disconnect(), { passive: true });
}
