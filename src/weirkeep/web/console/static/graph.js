// Pans, zooms and expands a graph that the server has drawn.
"use strict";

const graphPart = (selector) => document.querySelector(`#graph ${selector}`);
const zoomOf = (svg) => svg.width.baseVal.value / svg.viewBox.baseVal.width;

function setZoom(zoom) {
  const svg = graphPart("svg");
  const { width, height } = svg.viewBox.baseVal;
  zoom = Math.min(Math.max(zoom, 0.1), 2);
  svg.setAttribute("width", width * zoom);
  svg.setAttribute("height", height * zoom);
}

function fittingZoom() {
  const [viewport, box] = [graphPart(".viewport"), graphPart("svg").viewBox.baseVal];
  return Math.min(1, (viewport.offsetWidth - 4) / box.width, (viewport.offsetHeight - 4) / box.height);
}

function centreOn(node) {
  const viewport = graphPart(".viewport");
  const [outer, inner] = [viewport.getBoundingClientRect(), node.getBoundingClientRect()];
  viewport.scrollBy(inner.x + inner.width / 2 - outer.x - outer.width / 2, inner.y + inner.height / 2 - outer.y - outer.height / 2);
}

function frameGraph() {
  if (!graphPart("svg") || graphPart("svg[data-framed]")) return;
  graphPart("svg").dataset.framed = "";
  // Below this the names cannot be read.
  setZoom(Math.max(fittingZoom(), 0.75));
  centreOn(graphPart(".focus") ?? graphPart(".node.fail") ?? graphPart(".node"));
}
frameGraph();
document.addEventListener("htmx:afterSwap", frameGraph);

on("click", "[data-zoom]", ({ dataset }) => {
  const viewport = graphPart(".viewport");
  const middle = (at, shown, whole) => (at + shown / 2) / whole;
  const x = middle(viewport.scrollLeft, viewport.clientWidth, viewport.scrollWidth);
  const y = middle(viewport.scrollTop, viewport.clientHeight, viewport.scrollHeight);
  setZoom(dataset.zoom === "fit" ? fittingZoom() : zoomOf(graphPart("svg")) * dataset.zoom);
  viewport.scrollTo(x * viewport.scrollWidth - viewport.clientWidth / 2, y * viewport.scrollHeight - viewport.clientHeight / 2);
});

// A finger pans by itself, as in any box that scrolls.
on("mousedown", "#graph svg, #graph .viewport", (_, press) => {
  if (press.target.closest("a")) return;
  const viewport = graphPart(".viewport");
  const [left, top, dragging] = [viewport.scrollLeft, viewport.scrollTop, new AbortController()];
  const pan = (move) => viewport.scrollTo(left + press.clientX - move.clientX, top + press.clientY - move.clientY);
  if (press.target !== viewport || press.offsetX < viewport.clientWidth && press.offsetY < viewport.clientHeight) {
    addEventListener("mousemove", pan, { signal: dragging.signal });
    addEventListener("mouseup", () => dragging.abort(), { once: true });
  }
});

on("click", "[data-expand]", async (link, event) => {
  event.preventDefault();
  const [address, place, zoom] = [link.getAttribute("href"), link.parentNode.dataset.place, zoomOf(graphPart("svg"))];
  await htmx.ajax("GET", address, { target: "#graph", select: "#graph", swap: "outerHTML" });
  history.replaceState(null, "", address);
  setZoom(zoom);
  const node = [...document.querySelectorAll("#graph .node")].find((each) => each.dataset.place === place);
  node.querySelector("a").focus({ preventScroll: true });
  centreOn(node);
});

for (const type of ["pointerover", "focusin"]) {
  on(type, "#graph", (graph, event) => {
    const node = event.target.closest("[data-node]")?.dataset.node;
    for (const edge of graph.querySelectorAll(".edge")) {
      edge.classList.toggle("near", edge.dataset.ends.split(" ").includes(node));
    }
  });
}
