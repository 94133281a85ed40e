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
    if (place === 0) this.#addPage();
    this.#last[place] = value;
  }

  /** Apart, so that `push` is small enough to be inlined wherever it is called. */
  #addPage(): void {
    this.#last = new Uint32Array(PAGE_LENGTH);
    this.#pages.push(this.#last);
  }
}

/** Any numbers. Not one class with the above, since code that meets one kind of array runs faster. */
export class FloatColumn {
  readonly #pages: Float64Array[] = [];
  #last = new Float64Array(0);
  length = 0;

  get(index: number): number {
    return (this.#pages[index >>> PAGE_BITS] as Float64Array)[index & IN_PAGE] as number;
  }

  set(index: number, value: number): void {
    (this.#pages[index >>> PAGE_BITS] as Float64Array)[index & IN_PAGE] = value;
  }

  push(value: number): void {
    const place = this.length++ & IN_PAGE;
    if (place === 0) this.#addPage();
    this.#last[place] = value;
  }

  #addPage(): void {
    this.#last = new Float64Array(PAGE_LENGTH);
    this.#pages.push(this.#last);
  }
}

/** The same rows, with room for twice as many. Memory that is never touched costs nothing. */
export function doubled(rows: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(rows.length * 2);
  larger.set(rows);
  return larger;
}

/** A typed array's own `filter` is several times slower, and gathers into a plain array first. */
export function keep(ids: Uint32Array, wanted: (id: number) => boolean): Uint32Array {
  let count = 0;
  for (let place = 0; place < ids.length; place += 1) if (wanted(ids[place] as number)) count += 1;
  if (count === ids.length) return ids;
  const kept = new Uint32Array(count);
  for (let place = 0, filled = 0; filled < count; place += 1) {
    if (wanted(ids[place] as number)) kept[filled++] = ids[place] as number;
  }
  return kept;
}
