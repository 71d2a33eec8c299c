// Filters, sorts and opens the table of tasks. The address holds the view, so it can be linked.
(() => {
  const table = document.querySelector(".tasks");
  if (!table) return;
  const filter = document.getElementById("filter");
  const chips = [...document.querySelectorAll("[data-show]")];
  const sorters = [...table.querySelectorAll("[data-sort]")];
  const tasks = [...table.tBodies].map((body, index) => ({ body, number: String(index + 1) }));
  const openAtFirst = openRows();
  const STORED = `droidagent view of ${location.pathname}`;
  let view;

  function openRows() {
    const open = tasks.filter(({ body }) => !body.rows[1].hidden);
    return open.map((task) => task.number).join("-") || "none";
  }

  // Whether a word starts with this text. The words of "WifiTurnOn" are "Wifi", "Turn" and "On".
  function hasWord(text, start) {
    const wordStarts = text.matchAll(/(?<![A-Za-z])[a-z]|(?<![A-Z])[A-Z]|[A-Z](?=[a-z])|[^A-Za-z]/g);
    return [...wordStarts].some(({ index }) => text.slice(index, index + start.length).toLowerCase() === start);
  }

  function matches(body, words) {
    if (view.show && body.dataset.status !== view.show) return false;
    if (!words.length) return true;
    const shown = body.rows[0].querySelectorAll(".name, small, .tag, .story");
    const text = [...shown].map((part) => part.textContent).join(" ");
    return words.every((word) => hasWord(text, word));
  }

  function sorted() {
    const column = sorters.findIndex((button) => button.dataset.sort === view.sort.replace("-", ""));
    const descending = view.sort.startsWith("-");
    for (const button of sorters) button.parentElement.ariaSort = null;
    if (column < 0) return tasks;
    sorters[column].parentElement.ariaSort = descending ? "descending" : "ascending";
    const value = (task) => task.body.rows[0].cells[column].dataset.value;
    return [...tasks].sort((first, second) => {
      const [a, b] = [value(first), value(second)];
      if (!a || !b) return !a - !b; // what was not measured comes last either way
      const order = column ? a - b : a.localeCompare(b);
      return descending ? -order : order;
    });
  }

  function draw() {
    const words = view.q.toLowerCase().split(/\s+/).filter(Boolean);
    const open = (view.open || openAtFirst).split("-");
    table.classList.toggle("filtered", words.length > 0); // shows the goals, which are matched too
    for (const { body, number } of tasks) {
      body.hidden = !matches(body, words);
      body.rows[1].hidden = !open.includes(number);
      body.querySelector(".toggle").ariaExpanded = open.includes(number);
    }
    const bodies = sorted().map((task) => task.body);
    if (bodies.some((body, index) => body !== table.tBodies[index])) table.append(...bodies);
    for (const chip of chips) chip.ariaPressed = chip.dataset.show === view.show;
    document.getElementById("no-tasks").hidden = bodies.some((body) => !body.hidden);
    if (filter.value !== view.q) filter.value = view.q;
  }

  function change(part) {
    Object.assign(view, part);
    const given = Object.entries(view).filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(given)}`);
    draw();
  }

  function moveTo(element) {
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
    element.scrollIntoView();
  }

  // Opens the row that an address names as `task=NAME&variant=VARIANT`, and scrolls to it.
  function reveal(given) {
    const named = tasks.filter(({ body }) => body.dataset.task === given.get("task"));
    const task = named.find(({ body }) => body.dataset.variant === given.get("variant")) ?? named[0];
    if (!task) return;
    task.body.rows[1].hidden = false;
    change(task.body.hidden ? { open: openRows(), show: "", q: "" } : { open: openRows() });
    moveTo(task.body);
  }

  function read() {
    const given = new URLSearchParams(location.hash.slice(1));
    view = Object.fromEntries(["show", "q", "sort", "open"].map((key) => [key, given.get(key) ?? ""]));
    if (!chips.some((chip) => chip.dataset.show === view.show)) view.show = "";
    draw();
    reveal(given);
  }

  // The other pages' "All tasks" leads to #back, which stands for the view that this tab had last.
  function goBack() {
    const { hash = "#", top = 0 } = JSON.parse(sessionStorage.getItem(STORED)) ?? {};
    history.replaceState(null, "", hash || "#");
    read();
    scrollTo(0, top);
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
    row.nextElementSibling.hidden = !row.nextElementSibling.hidden;
    change({ open: openRows() });
  });
  // A link within the page leaves the view in the address.
  document.addEventListener("click", (event) => {
    const place = event.target.closest('a[href^="#"]')?.hash.slice(1);
    if (!place || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const section = document.getElementById(place);
    if (section) moveTo(section);
    else reveal(new URLSearchParams(place));
  });
  addEventListener("pagehide", () => sessionStorage.setItem(STORED, JSON.stringify({ hash: location.hash, top: scrollY })));
  addEventListener("hashchange", read);
  read();
  if (location.hash === "#back") goBack();
})();
