// Filters, sorts and opens the table of tasks. The address holds the view, so it can be linked.
(() => {
  const table = document.querySelector(".tasks");
  if (!table) return;
  const filter = document.getElementById("filter");
  const chips = [...document.querySelectorAll("[data-show]")];
  const sorters = [...table.querySelectorAll("[data-sort]")];
  const tasks = [...table.tBodies].map((body) => ({ body, text: body.textContent.toLowerCase() }));
  let view;

  function sorted() {
    const column = sorters.findIndex((button) => button.dataset.sort === view.sort.replace("-", ""));
    const sign = view.sort.startsWith("-") ? -1 : 1;
    for (const [index, { parentElement: heading }] of sorters.entries()) {
      heading.ariaSort = index !== column ? null : sign > 0 ? "ascending" : "descending";
    }
    if (column < 0) return tasks;
    const value = (task) => task.body.rows[0].cells[column].dataset.value;
    return [...tasks].sort((first, second) => {
      const [a, b] = [value(first), value(second)];
      if (!a || !b) return !a - !b; // what was not measured comes last either way
      return sign * (column ? a - b : a.localeCompare(b));
    });
  }

  function draw() {
    const words = view.q.toLowerCase().split(/\s+/);
    for (const { body, text } of tasks) {
      const wanted = !view.show || body.dataset.status === view.show;
      body.hidden = !(wanted && words.every((word) => text.includes(word)));
    }
    const bodies = sorted().map((task) => task.body);
    if (bodies.some((body, index) => body !== table.tBodies[index])) table.append(...bodies);
    for (const chip of chips) chip.ariaPressed = chip.dataset.show === view.show;
    document.getElementById("no-tasks").hidden = bodies.some((body) => !body.hidden);
  }

  function change(part) {
    Object.assign(view, part);
    const given = Object.entries(view).filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(given)}`);
    draw();
  }

  function read() {
    if (view && !location.hash.includes("=")) return; // a link to a section
    const given = new URLSearchParams(location.hash.slice(1));
    view = Object.fromEntries(["show", "q", "sort"].map((key) => [key, given.get(key) ?? ""]));
    filter.value = view.q;
    draw();
  }

  filter.addEventListener("input", () => change({ q: filter.value }));
  for (const chip of chips) chip.addEventListener("click", () => change({ show: chip.dataset.show }));
  for (const button of sorters) {
    const { sort } = button.dataset;
    button.parentElement.addEventListener("click", () => change({ sort: view.sort === sort ? `-${sort}` : sort }));
  }
  table.addEventListener("click", ({ target }) => {
    const row = target.closest(".task");
    if (!row || target.closest("a")) return;
    const details = row.nextElementSibling;
    details.hidden = !details.hidden;
    row.querySelector(".toggle").ariaExpanded = !details.hidden;
  });
  addEventListener("hashchange", read);
  read();
})();
