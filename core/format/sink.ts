/** Where a writer stores a record. It never reads back, so put-only credentials are enough. */
export interface Sink {
  readonly location: string;
  /** Stores the bytes whole and durably, unless the key is taken. Never overwrites. */
  put(key: string, bytes: Uint8Array): Promise<'stored' | 'exists'>;
}
