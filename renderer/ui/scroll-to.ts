/** As a `ref`: brings what has just appeared into view. */
export function scrollToOnce(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
