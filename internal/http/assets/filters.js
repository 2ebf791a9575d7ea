// Back brings a page with what was typed in order to leave it. The boxes must say what it is filtered by.
addEventListener("pageshow", () => document.querySelector("form.filters")?.reset());
