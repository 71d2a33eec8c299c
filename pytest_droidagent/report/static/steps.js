// Steps through an episode. The address names the step, so a link can point at it.
(() => {
  const frames = [...document.querySelectorAll(".strip a")];
  if (!frames.length) return;
  const steps = document.querySelectorAll(".step");
  const [previous, next] = document.querySelectorAll(".stepper button");
  let current;

  function show(index) {
    current = Math.max(0, Math.min(frames.length - 1, index));
    const frame = frames[current];
    frames.forEach((other, place) => {
      other.ariaCurrent = other === frame ? "step" : null;
      steps[place].hidden = other !== frame;
    });
    const screen = frame.querySelector(".screen").cloneNode(true);
    document.getElementById("stage").replaceChildren(screen);
    picker.attach(screen, frame.dataset.elements);
    previous.disabled = current === 0;
    next.disabled = current === frames.length - 1;
    const strip = frame.closest(".strip");
    strip.scrollLeft = frame.offsetLeft - (strip.clientWidth - frame.offsetWidth) / 2;
  }

  // Stepping adds nothing to the history, so that Back returns to the table.
  function go(index) {
    show(index);
    history.replaceState(null, "", frames[current].hash);
  }

  function read() {
    const linked = frames.findIndex((frame) => frame.hash === location.hash);
    show(linked < 0 ? Number(document.querySelector(".viewer").dataset.start) : linked);
  }

  document.addEventListener("keydown", (event) => {
    const index = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity }[event.key];
    if (index === undefined || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // In a list, or a text that scrolls, Home and End keep their own meaning.
    if (!event.key.startsWith("Arrow") && event.target.matches("select, [tabindex]")) return;
    event.preventDefault();
    go(index);
  });
  frames.forEach((frame, index) =>
    frame.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(index);
    }),
  );
  previous.addEventListener("click", () => go(current - 1));
  next.addEventListener("click", () => go(current + 1));
  addEventListener("hashchange", read);
  read();
})();
