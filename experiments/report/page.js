const pictures = document.getElementById("pictures").children;

for (const trial of document.querySelectorAll(".trial")) {
  const frames = trial.querySelectorAll("template");
  const slider = trial.querySelector("input");
  const [back, next] = trial.querySelectorAll("button");
  const show = (index) => {
    slider.value = index;
    index = slider.valueAsNumber;
    const frame = frames[index].content.cloneNode(true);
    const row = frame.querySelector(".pictures");
    row.append(...row.dataset.numbers.split(" ").map((number) => pictures[number].content.cloneNode(true)));
    trial.querySelector(".frame").replaceChildren(frame);
    back.disabled = index === 0;
    next.disabled = index === frames.length - 1;
  };
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  back.addEventListener("click", () => show(slider.valueAsNumber - 1));
  next.addEventListener("click", () => show(slider.valueAsNumber + 1));
  show(slider.valueAsNumber);
}
