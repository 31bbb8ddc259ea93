"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

function build(batch) {
  const deferred = batch.querySelector("noscript");
  if (deferred) deferred.outerHTML = deferred.textContent;
}

function filtering() {
  const search = document.getElementById("search");
  if (!search) return;
  const buttons = all("button[data-status]"), batches = all(".batch");
  let status = "", latest = 0;
  const apply = async () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean), turn = ++latest;
    let found = false;
    for (const group of batches.length ? batches : all(".list")) {
      build(group);
      for (const item of all(".item", group)) {
        const text = item.textContent.toLowerCase();
        const hasStatus = !status || item.dataset.status === status;
        item.hidden = !(hasStatus && words.every((word) => text.includes(word)));
      }
      const hasMatch = Boolean(group.querySelector(".item:not([hidden])"));
      if (batches.length) {
        group.hidden = !hasMatch;
        group.open ||= hasMatch && !found && words.length > 0;
        // Lets the next key be typed, which starts a newer search.
        await new Promise((resume) => setTimeout(resume));
        if (turn !== latest) return;
      }
      found ||= hasMatch;
    }
    document.getElementById("nothing").hidden = found;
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
  const holder = all("noscript").find((each) => each.textContent.includes(`id="${location.hash.slice(1)}"`));
  if (holder) build(holder.parentElement);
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

for (const batch of all(".batch")) batch.addEventListener("toggle", () => build(batch));
filtering();
zooming();
wiping();
reveal();
addEventListener("hashchange", reveal);
