// Light or dark: as the user last chose, or else as the system is set.

const THEME_KEY = "rsinst-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/**
 * Browsers can be set to refuse a page all storage.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

let chosenTheme = withStorage((storage) => storage.getItem(THEME_KEY));

export function applyTheme() {
  document.documentElement.dataset.theme = chosenTheme ?? (prefersDark.matches ? "dark" : "light");
}

export function switchTheme() {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  chosenTheme = other;
  withStorage((storage) => storage.setItem(THEME_KEY, other));
}

/** @param {() => void} listener */
export function onSystemTheme(listener) {
  prefersDark.addEventListener("change", listener);
}
