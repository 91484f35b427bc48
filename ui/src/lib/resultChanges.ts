import type { Call, ResultChange } from "../bindings";

export const RESULT_CHANGES: Record<ResultChange, { label: string; meaning: string }> = {
  cut: { label: "Cut", meaning: "The client cut this result, so the model got only part of it." },
  file: {
    label: "To a file",
    meaning:
      "The client saved this result to a file. The model got its path, and part of the result at most.",
  },
  images: { label: "Images lost", meaning: "The client left out this result’s images or audio." },
  structured: { label: "Structure lost", meaning: "The client left out this result’s structured content." },
  text: { label: "Text lost", meaning: "The client left out this result’s text." },
};

/** Empty unless the client is known to have changed the result. */
export const describeChanges = ({ resultChanges }: Pick<Call, "resultChanges">) =>
  (resultChanges ?? []).map((change) => RESULT_CHANGES[change].meaning).join(" ");
