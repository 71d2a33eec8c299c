// A grid that is wider than the page starts at its newest run, and says where the others are.
for (const grid of document.querySelectorAll(".grid")) {
  const frame = grid.parentElement;
  const signal = () => {
    grid.classList.toggle("has-earlier", frame.scrollLeft > 1);
    grid.classList.toggle("has-later", frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
  };
  frame.addEventListener("scroll", signal);
  new ResizeObserver(() => {
    frame.scrollLeft = frame.scrollWidth;
    signal();
  }).observe(frame);
}
