// A step of a check, as people read it.

/** Whether the step changes who acts. @param {string} step */
export const changesPerson = (step) => /^(as|together): /.test(step);

/** @param {string} step */
export const readable = (step) =>
  step.replace(/^as: "?(.*?)"?$/, "As $1").replace(/^together: \{ (.*) \}$/, "At the same moment, $1");
