// Picks an element on the staged screen, by pointer or from a list, and shows its selector.

// Each screen's elements, filled in by the scripts that are loaded from screens/.
const screens = {};

const picker = (() => {
  const [list, output] = ["elements", "selector"].map((id) => document.getElementById(id));
  let staged;

  function load(name) {
    return new Promise((done) => {
      if (name in screens) return done();
      const script = document.createElement("script");
      Object.assign(script, { src: `screens/${name}.js`, onload: done, onerror: done });
      document.head.append(script);
    });
  }

  function outline(svg, className) {
    const rect = svg.appendChild(document.createElementNS(svg.namespaceURI, "rect"));
    rect.classList.add(className);
    return (element) => {
      const [left, top, right, bottom] = element?.bounds ?? [0, 0, 0, 0];
      const box = { x: left, y: top, width: right - left, height: bottom - top };
      for (const [name, value] of Object.entries(box)) rect.setAttribute(name, value);
    };
  }

  // The smallest element under the pointer; of equals, the one drawn last.
  function under(event, svg, elements) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const area = ({ bounds: [left, top, right, bottom] }) => (right - left) * (bottom - top);
    const hit = ({ bounds: [left, top, right, bottom] }) => left <= x && x < right && top <= y && y < bottom;
    return elements.filter(hit).reverse().sort((a, b) => area(a) - area(b))[0];
  }

  async function attach(screen, name) {
    staged = screen;
    output.hidden = true;
    if (name) await load(name);
    if (staged !== screen) return;
    const elements = screens[name] ?? [];
    const svg = screen.querySelector("svg");
    const [hover, mark] = [outline(svg, "hovered"), outline(svg, "picked")];

    function pick(element) {
      mark(element);
      list.selectedIndex = elements.indexOf(element) + 1;
      output.hidden = !element;
      output.classList.toggle("above", element?.bounds[1] > svg.viewBox.baseVal.height / 2);
      output.querySelector("code").textContent = element?.selector ?? "";
    }

    list.replaceChildren(
      new Option(elements.length ? "Pick an element…" : "No elements"),
      ...elements.map(({ name, kind }) => new Option([name.slice(0, 60), kind].filter(Boolean).join(" · "))),
    );
    list.disabled = !elements.length;
    list.onchange = () => pick(elements[list.selectedIndex - 1]);
    screen.onpointermove = (event) => hover(under(event, svg, elements));
    screen.onpointerleave = () => hover();
    screen.onclick = (event) => pick(under(event, svg, elements));
  }

  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !list) return;
    list.selectedIndex = 0;
    list.dispatchEvent(new Event("change"));
  });

  return { attach };
})();
