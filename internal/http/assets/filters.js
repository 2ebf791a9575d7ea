// After Back, a browser restores what was last typed. Reset the boxes, so that they show the filters of this page.
addEventListener("pageshow", () => document.querySelector("form.filters")?.reset());
