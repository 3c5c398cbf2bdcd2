// A double click or a held key acts once. Its second half would land on whatever the first put in that place: a
// dialog's confirmation, the next page's Cancel, or the same button, ready again.

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

const isIn = ({ target }: Event, selector: string): boolean => target instanceof Element && !!target.closest(selector);

/** A control that people do press quickly, such as a pager, has the attribute `data-repeats`. */
export function ignoreRepeats(): void {
  addEventListener('click', (event) => {
    if (event.detail > 1 && isIn(event, ':is(a, button):not([data-repeats])')) swallow(event);
  }, { capture: true });
  addEventListener('keydown', (event) => {
    if (!event.repeat || event.key !== 'Enter') return;
    if (event.ctrlKey || event.metaKey || !isIn(event, 'textarea, .editor, [data-repeats]')) swallow(event);
  }, { capture: true });
}
