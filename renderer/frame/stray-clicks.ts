const CONTROL = 'button, a, select, summary, [role=option], [role=menuitem]';

const controlAt = ({ target }: MouseEvent): Element | null =>
  target instanceof Element ? target.closest(CONTROL) : null;

/** A double click's first half may open a dialog or change the page. Its second must not press what came up there. */
export function dropStrayClicks(): () => void {
  let first: Element | null = null;
  function onClick(event: MouseEvent): void {
    const control = controlAt(event);
    if (event.detail < 2) first = control;
    else if (first && control !== first) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  const listening = new AbortController();
  for (const type of ['mousedown', 'click', 'dblclick'] as const)
    window.addEventListener(type, onClick, { capture: true, signal: listening.signal });
  return () => listening.abort();
}
