// Puts the page together.

import { setUpControls } from "./controls.js";
import { find, setText, setUpTabs } from "./dom.js";
import { setUpGallery } from "./gallery.js";
import { setUpHandles } from "./handles.js";
import { setUpKeys } from "./keys.js";
import { carryOut, setUpOutput } from "./output.js";
import { setUpPicture } from "./picture.js";
import { discardRefused, edit, project, refusals, state, watch } from "./store.js";
import { setUpTimeline } from "./timeline.js";

document.title = `${project.title} · screenwarp`;
setText(find("title"), project.title);
for (const element of document.querySelectorAll(`[data-for=${project.timeline ? "camera" : "file"}]`)) {
  element.toggleAttribute("hidden", true);
}
document.querySelectorAll("[role=tablist]").forEach(setUpTabs);

// A refused text is the newest thing that the user has done, although the server has never had it.
const hasRefusedText = () => [...refusals.keys()].some(Boolean);
find("undo").onclick = () => (hasRefusedText() ? discardRefused() : edit({ action: "undo" }));
find("redo").onclick = () => edit({ action: "redo" });
find("trigger").onclick = () => carryOut({ action: "trigger" });
find("bypass").onclick = () => carryOut({ action: "bypass", on: !state.isBypassed });
watch(() => {
  // They are not disabled, which would take the keyboard's place away.
  find("undo").ariaDisabled = String(!state.canUndo && !hasRefusedText());
  find("redo").ariaDisabled = String(!state.canRedo);
  find("bypass").ariaPressed = String(state.isBypassed);
});

setUpControls();
setUpOutput();
setUpKeys(project.timeline && setUpTimeline(project.timeline));
setUpPicture();
setUpHandles();
setUpGallery();
