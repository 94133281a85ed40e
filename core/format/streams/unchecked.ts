type KeyOfAny<Line> = Line extends unknown ? keyof Line : never;

/** A line from a record that anyone may have written: the same keys, with values yet to be checked. */
export type Unchecked<Line> = { [Key in KeyOfAny<Line>]?: unknown };
