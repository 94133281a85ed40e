type Page = Uint8Array | Uint32Array | Float64Array;

const PAGE_BITS = 14;
const IN_PAGE = 2 ** PAGE_BITS - 1;

/** Numbers in typed pages, so that growing never copies and never holds twice the memory. */
export class Column {
  readonly #pages: Page[] = [];
  readonly #Page: new (
    length: number,
  ) => Page;
  length = 0;

  constructor(kind: new (length: number) => Page) {
    this.#Page = kind;
  }

  get(index: number): number {
    return (this.#pages[index >>> PAGE_BITS] as Page)[index & IN_PAGE] as number;
  }

  set(index: number, value: number): void {
    (this.#pages[index >>> PAGE_BITS] as Page)[index & IN_PAGE] = value;
  }

  push(value: number): void {
    if ((this.length & IN_PAGE) === 0) this.#pages.push(new this.#Page(IN_PAGE + 1));
    this.set(this.length++, value);
  }
}
