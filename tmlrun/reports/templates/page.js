"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

function filtering() {
  const search = document.getElementById("search");
  if (!search) return;
  const items = all(".item"), buttons = all("button[data-status]"), batches = all(".batch");
  let status = "", texts;
  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    texts ??= items.map((item) => item.textContent.toLowerCase());
    items.forEach((item, index) => {
      const hasStatus = !status || item.dataset.status === status;
      item.hidden = !(hasStatus && words.every((word) => texts[index].includes(word)));
    });
    for (const batch of batches) batch.hidden = !batch.querySelector(".item:not([hidden])");
    const first = batches.find((batch) => !batch.hidden);
    if (first && words.length) first.open = true;
    document.getElementById("nothing").hidden = items.some((item) => !item.hidden);
  };
  search.addEventListener("input", apply);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      status = button.dataset.status;
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      apply();
    });
  }
  search.parentElement.hidden = false;
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
  target?.scrollIntoView();
}

function zooming() {
  for (const picture of all("figure img")) {
    const zoom = () => {
      const dialog = make("dialog", {}, make("img", { src: picture.src, alt: picture.alt }));
      dialog.addEventListener("click", () => dialog.close());
      dialog.addEventListener("close", () => dialog.remove());
      document.body.append(dialog);
      dialog.showModal();
    };
    picture.tabIndex = 0;
    picture.addEventListener("click", zoom);
    picture.addEventListener("keydown", (event) => event.key === "Enter" && zoom());
  }
}

function wiping() {
  for (const comparison of all(".comparison")) {
    const pair = all('img[alt="Expected"], img[alt="Actual"]', comparison);
    if (pair.length < 2) continue;
    const stack = make("div", {}, ...pair.map(({ src }) => make("img", { src, alt: "" })));
    const slider = make("input", { type: "range", ariaLabel: "Where expected ends and actual begins" });
    slider.addEventListener("input", () => stack.style.setProperty("--at", `${slider.value}%`));
    const title = make("summary", {}, "Slide between expected and actual");
    comparison.append(make("details", { className: "wipe" }, title, stack, slider));
  }
}

filtering();
zooming();
wiping();
reveal();
addEventListener("hashchange", reveal);
