// The choice of a light or a dark page. style.css has the colours.
import { byId } from "./dom";
import { read, write } from "./storage";

const THEME = "theme";
const choice = byId<HTMLSelectElement>("theme");

function applyTheme(): void {
  document.documentElement.dataset.theme = choice.value;
}

choice.value = read(THEME) ?? "system";
applyTheme();
choice.onchange = (): void => {
  write(THEME, choice.value);
  applyTheme();
};
