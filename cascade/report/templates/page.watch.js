"use strict";
{
  const ASK_EVERY_MS = 200;
  const ANSWER_WITHIN_MS = 3000;
  const banner = document.querySelector("#watch");
  const title = document.title;
  const stale = document.querySelector("main") ? "Out of date" : "No result";
  const HEADINGS = {
    current: "Up to date",
    unsaved: "Up to date, but not saved",
    designing: stale,
    error: `${stale}: there is an error`,
    stopped: "No longer following the file",
  };
  const STOPPED = {
    state: "stopped",
    message: "cascade design --watch does not answer, so this page may be out of date.",
  };
  const plotMenu = document.querySelector("#trade-off select");

  // The selection is in the address, so a reload keeps it. The rest goes by name, as columns change.
  function keepView() {
    const sorted = document.querySelector("th[aria-sort]");
    const view = {
      column: sorted?.textContent,
      order: sorted?.getAttribute("aria-sort"),
      plot: plotMenu?.value,
      scroll: [scrollX, scrollY],
    };
    sessionStorage.setItem("view", JSON.stringify(view));
  }

  function restoreView() {
    const view = JSON.parse(sessionStorage.getItem("view"));
    if (!view) return;
    for (const heading of document.querySelectorAll(".ranking th")) {
      if (heading.textContent !== view.column) continue;
      heading.click();
      if (view.order === "descending") heading.click();
    }
    if (plotMenu && [...plotMenu.options].some((option) => option.value === view.plot)) {
      plotMenu.value = view.plot;
      plotMenu.dispatchEvent(new Event("change"));
    }
    scrollTo(...view.scroll);
  }

  // Text is replaced only if it differs, so that an error can be selected and copied.
  function write(element, text) {
    if (element.textContent !== text) element.textContent = text;
  }

  function show({ state, message }) {
    banner.dataset.state = state;
    write(banner.querySelector("b"), HEADINGS[state]);
    write(banner.querySelector("pre"), message);
    write(document.querySelector("title"), state === "current" ? title : `[${HEADINGS[state]}] ${title}`);
  }

  async function follow() {
    const status = await fetch("status", { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) })
      .then((answer) => answer.json())
      .catch(() => STOPPED);
    if (status === STOPPED || status.version === Number(banner.dataset.version)) {
      show(status);
      setTimeout(follow, ASK_EVERY_MS);
    } else {
      show({ state: "designing", message: "Loading the new result…" });
      location.reload();
    }
  }

  history.scrollRestoration = "manual";
  addEventListener("pagehide", keepView);
  restoreView();
  follow();
}
