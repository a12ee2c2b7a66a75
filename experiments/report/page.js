for (const trial of document.querySelectorAll(".trial")) {
  const frames = trial.querySelectorAll("template");
  const slider = trial.querySelector("input");
  const [back, next] = trial.querySelectorAll("button");
  const show = (index) => {
    slider.value = index;
    index = slider.valueAsNumber;
    trial.querySelector(".frame").replaceChildren(frames[index].content.cloneNode(true));
    back.disabled = index === 0;
    next.disabled = index === frames.length - 1;
  };
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  back.addEventListener("click", () => show(slider.valueAsNumber - 1));
  next.addEventListener("click", () => show(slider.valueAsNumber + 1));
  show(slider.valueAsNumber);
}
