// Takes the place of `main.js` in exported Playwright tests, which bring their own clock and input.
import { aim, checkedAfterClick, endPress, missAt, swipePath } from "./aim.js";
import { dropdownTarget, enter, findFileField, optionTarget, revealOptions, scrollPage, sliderValue } from "./fields.js";
import { screenshotArea, inspect, linesLike, pageTitle } from "./observe.js";
import { holdsPhrase, showsPhrase } from "./text.js";
import { isRevealing } from "./visibility.js";
import { openShadowRoots } from "./tree.js";
import { replaceFilePickers } from "./file_pickers.js";
import { seedRandom } from "./random.js";
import { watchEffects } from "./effects.js";
import { watchReveals } from "./transparency.js";

watchEffects();
watchReveals();
openShadowRoots();
replaceFilePickers();

const forPointer = { aim, checkedAfterClick, endPress, missAt, swipePath, scrollPage };
const forFields = { dropdownTarget, enter, findFileField, optionTarget, revealOptions, sliderValue };
const forReading = { screenshotArea, inspect, linesLike, pageTitle, holdsPhrase, showsPhrase, isRevealing };
Object.defineProperty(window, "__checks", { value: { ...forPointer, ...forFields, ...forReading, seedRandom } });
