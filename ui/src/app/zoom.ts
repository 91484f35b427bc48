import { commands } from "../bindings";
import { useActions } from "../lib/actions/registry";
import { announce, announceFailure } from "../lib/announce";
import { setLayout, useLayouts } from "../lib/layout";

const STEPS = [67, 80, 90, 100, 110, 125, 150, 175, 200];

const currentZoom = () => STEPS.find((step) => step === useLayouts.getState().zoom) ?? 100;

export const applyZoom = () => commands.setZoom(currentZoom()).catch(announceFailure("zoom"));

function zoomTo(percent: number) {
  setLayout("zoom", percent);
  announce(`Zoom ${percent}%`);
  void applyZoom();
}

const zoomBy = (steps: number) => zoomTo(STEPS[STEPS.indexOf(currentZoom()) + steps] ?? currentZoom());

export function useZoomKeys() {
  useActions("View", [
    { label: "Zoom the app in", keys: ["mod++", "mod+="], run: () => zoomBy(1), global: true },
    { label: "Zoom the app out", keys: ["mod+-"], run: () => zoomBy(-1), global: true },
    { label: "Reset the app’s zoom", keys: ["mod+0"], run: () => zoomTo(100), global: true },
  ]);
}
