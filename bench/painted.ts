/**
 * Runs in the page, and gives the time at which the first frame holding `text` had been painted. It
 * looks from a resize observer, which runs after the animation callback in which the editor draws.
 */
export const PAINTED_AT = `(selector, text) => new Promise((resolve) => {
  const observer = new ResizeObserver(() => {
    observer.disconnect();
    const elements = [...document.querySelectorAll(selector)];
    if (!elements.some((element) => element.textContent.includes(text))) return lookNextFrame();
    scheduler.postTask(() => resolve(performance.now()), { priority: 'user-blocking' });
  });
  const lookNextFrame = () => requestAnimationFrame(() => observer.observe(document.documentElement));
  lookNextFrame();
})`;
