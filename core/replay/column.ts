const PAGE_BITS = 14;
const PAGE_LENGTH = 2 ** PAGE_BITS;
const IN_PAGE = PAGE_LENGTH - 1;

/** Unsigned 32-bit integers in pages, so that growing never copies and never holds twice the memory. */
export class Column {
  readonly #pages: Uint32Array[] = [];
  #last = new Uint32Array(0);
  length = 0;

  get(index: number): number {
    return (this.#pages[index >>> PAGE_BITS] as Uint32Array)[index & IN_PAGE] as number;
  }

  set(index: number, value: number): void {
    (this.#pages[index >>> PAGE_BITS] as Uint32Array)[index & IN_PAGE] = value;
  }

  push(value: number): void {
    const place = this.length++ & IN_PAGE;
    if (place === 0) {
      this.#last = new Uint32Array(PAGE_LENGTH);
      this.#pages.push(this.#last);
    }
    this.#last[place] = value;
  }
}

/** Any numbers. Not one class with the above, since code that meets one kind of array runs faster. */
export class FloatColumn {
  readonly #pages: Float64Array[] = [];
  length = 0;

  get(index: number): number {
    return (this.#pages[index >>> PAGE_BITS] as Float64Array)[index & IN_PAGE] as number;
  }

  set(index: number, value: number): void {
    (this.#pages[index >>> PAGE_BITS] as Float64Array)[index & IN_PAGE] = value;
  }

  push(value: number): void {
    if ((this.length & IN_PAGE) === 0) this.#pages.push(new Float64Array(PAGE_LENGTH));
    this.set(this.length++, value);
  }
}
