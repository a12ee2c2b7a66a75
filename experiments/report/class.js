// A click on a heading sorts the table by that column, and another click reverses it. Empty cells go last.
const table = document.querySelector("#students");
for (const button of table.querySelectorAll("th button")) {
  const heading = button.parentElement;
  button.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
      if (a.dataset.value === undefined) {
        return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
      }
      return sign * (a.dataset.value - b.dataset.value);
    };
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  });
}
