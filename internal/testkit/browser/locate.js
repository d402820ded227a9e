// Returns the point at which to touch the control with this name, or null if a finger could not reach it now.
// The name is the control's label, or any one line of its text. Of several, the last in the page wins.
(name) => {
  const names = (control) => {
    const label = control.getAttribute("aria-label");
    const texts = label ? [label] : [control, ...(control.labels ?? [])].map((element) => element.innerText);
    return texts.flatMap((text) => [text, ...text.split("\n")]).map((text) => text.replace(/\s+/g, " ").trim());
  };
  const control = [...document.querySelectorAll("a[href], button, input, select, summary, textarea")].findLast(
    (control) => control.checkVisibility() && names(control).includes(name),
  );
  if (!control || control.disabled) return null;

  control.scrollIntoView({ block: "nearest" });
  const { left, top, width, height } = control.getBoundingClientRect();
  const point = { x: left + width / 2, y: top + height / 2 };
  const moving = document.getAnimations().some(({ effect, playState }) => playState === "running" && effect.target.contains(control));
  return !moving && control.contains(document.elementFromPoint(point.x, point.y)) ? point : null;
}
