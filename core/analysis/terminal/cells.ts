import { cellWidth } from '../../base/cell-width.ts';

/** Halves of surrogate pairs, which no whole character is. */
const [FIRST_STAND_IN, STAND_INS] = [0xd800, 0x7ff];
const SECOND_COLUMN = '\udfff';
const NOT_ONE_COLUMN = /[^\0-\u02ff]/;
const CLUSTER = /.[\p{Mn}\p{Me}\p{Cf}]*/gsu;

/** Rewrites a line's text with one UTF-16 unit for each column, so that it can be edited by column. */
export class Cells {
  #clusters: string[] = [];

  encode(text: string): string {
    if (!NOT_ONE_COLUMN.test(text)) return text;
    return text.replace(CLUSTER, (cluster) => {
      const width = cellWidth(cluster.codePointAt(0) as number);
      const isOwnUnit = cluster.length === 1 && !/\p{Cs}/u.test(cluster);
      return (isOwnUnit ? cluster : this.#standIn(cluster)) + (width === 2 ? SECOND_COLUMN : '');
    });
  }

  decode(cells: string): string {
    if (!NOT_ONE_COLUMN.test(cells)) return cells;
    return cells.replace(
      /[\ud800-\udfff]/g,
      (unit) => this.#clusters[unit.charCodeAt(0) - FIRST_STAND_IN] ?? '',
    );
  }

  /** For the next line. */
  clear(): void {
    if (this.#clusters.length > 0) this.#clusters = [];
  }

  #standIn(cluster: string): string {
    const known = this.#clusters.indexOf(cluster);
    if (known < 0 && this.#clusters.length === STAND_INS) return '\ufffd';
    return String.fromCharCode(
      FIRST_STAND_IN + (known < 0 ? this.#clusters.push(cluster) - 1 : known),
    );
  }
}
