const words = new Intl.Collator(undefined, { numeric: true });

// Each row is its own tbody, so that its similar rows move with it.
function sortBy(head) {
  const table = head.closest("table");
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const cell = (body) => body.rows[0].cells[head.cellIndex];
  const order = (a, b) => {
    if (!("key" in a.dataset)) return sign * words.compare(a.textContent, b.textContent);
    const [x, y] = [Number(a.dataset.key), Number(b.dataset.key)];
    return isNaN(x) - isNaN(y) || sign * (x - y); // missing values go last
  };
  table.append(...[...table.tBodies].sort((a, b) => order(cell(a), cell(b))));
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const button of document.querySelectorAll(".listing > thead button")) {
  button.addEventListener("click", () => sortBy(button.parentNode));
}
