"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const ranking = document.querySelector(".ranking");
const designs = all("[data-design]");

// The address holds the selection, so that a link can point at one design.
function showSelected() {
  const shown = designs.find((d) => location.hash === `#design-${d.dataset.design}`) ?? designs[0];
  for (const design of designs) design.hidden = design !== shown;
  for (const item of all("[data-rank]")) {
    item.setAttribute("aria-current", item.dataset.rank === shown.dataset.design);
  }
}

function select(event) {
  const item = event.target.closest("[data-rank]");
  if (!item) return;
  location.replace(`#design-${item.dataset.rank}`);
  showSelected();
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of all("th", ranking)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = all("tbody tr", ranking).sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!("value" in a.dataset)) return sign * a.textContent.localeCompare(b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // a missing figure goes last either way
  });
  ranking.tBodies[0].append(...rows);
}

document.addEventListener("click", select);
document.addEventListener("keydown", (event) => event.key === "Enter" && select(event));
window.addEventListener("hashchange", showSelected);
for (const heading of all("th", ranking)) heading.addEventListener("click", () => sortBy(heading));
for (const menu of all("#trade-off select")) {
  menu.addEventListener("change", () => {
    all("#trade-off > div").forEach((plot, at) => (plot.hidden = at !== menu.selectedIndex));
  });
}
showSelected();
