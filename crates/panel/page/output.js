// What leaves the page: the lines to copy, a saved preset, and the rendered file.

import { asRefusal } from "./api.js";
import { find, setText } from "./dom.js";
import { project, refusals, send, state, watch } from "./store.js";

/** @import { Rendering, Action } from "./types.js" */

const NO_LAUNCH_LINE = "No short launch line can read this input.";

/**
 * @param {string} text
 * @param {boolean} [isError]
 */
function tell(text, isError = false) {
  setText(find("news"), text);
  find("news").classList.toggle("error", isError);
}

/**
 * @param {string} id
 * @returns {Promise<boolean>} Whether the answer was yes.
 */
function ask(id) {
  const dialog = find(id, HTMLDialogElement);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

/**
 * Asks the user before it replaces anything, and says why if it fails.
 * @param {Action} action
 * @returns {Promise<boolean>} Whether it was carried out.
 */
export async function carryOut(action) {
  try {
    await send(action);
    return true;
  } catch (error) {
    const { message, wouldReplace } = asRefusal(error);
    if (wouldReplace && "replaces" in action) {
      setText(find("question"), `${message}. Replace it?`);
      return (await ask("replacing")) && carryOut({ ...action, replaces: true });
    }
    tell(message, true);
    return false;
  }
}

/** @param {Rendering} job */
function report(job) {
  const progress = find("progress", HTMLProgressElement);
  progress.hidden = find("cancel").hidden = job.status !== "running";
  switch (job.status) {
    case "running":
      if (job.total) Object.assign(progress, { max: job.total, value: job.done });
      else progress.removeAttribute("value");
      return tell(`Rendering ${project.output}`);
    case "written":
      return tell([`Wrote ${project.output}`, ...job.warnings].join("; "));
    case "cancelled":
      return tell("The render is cancelled, and no file has changed");
    case "failed":
      return tell(`The render has failed: ${job.error}`, true);
  }
}

/** Whether a field shows a text that is not in force. If so, it tells the user. */
function hasMistake() {
  const name = [...refusals.keys()].find((name) => name && name !== "preset");
  if (name) tell(`Correct ${name} first, or undo it`, true);
  return Boolean(name);
}

export function setUpOutput() {
  for (const id of ["command", "launch"]) {
    find(`copy-${id}`).onclick = () =>
      navigator.clipboard.writeText(find(id).textContent).then(
        () => tell("Copied"),
        () => tell("The browser does not let the page copy; select the line instead", true),
      );
  }
  find("save").onclick = async () => {
    if (hasMistake() || !(await ask("naming"))) return;
    const name = find("name", HTMLInputElement).value.trim();
    if (await carryOut({ action: "save", name, replaces: false })) tell(`Saved the preset "${name}"`);
  };
  let reported = "";
  let warned = "";
  find("render").title = `Write ${project.output}`;
  find("render").onclick = () => {
    reported = "";
    if (!hasMistake() && state.rendering?.status !== "running") carryOut({ action: "render", replaces: false });
  };
  find("cancel").onclick = () => {
    carryOut({ action: "cancel" });
    find("render").focus();
  };
  watch(() => {
    setText(find("command"), state.commandLine);
    setText(find("launch"), state.launchLine ?? NO_LAUNCH_LINE);
    find("copy-launch").hidden = !state.launchLine;
    if (state.rendering && JSON.stringify(state.rendering) !== reported) report(state.rendering);
    reported = JSON.stringify(state.rendering);
    // These can be refused while their control is out of sight.
    const refusal = ["", "preset", "cues"].map((name) => refusals.get(name)).find(Boolean);
    const warning = refusal?.message ?? state.warnings.join("; ");
    if (warning !== warned) tell(warning, true);
    warned = warning;
  });
}
