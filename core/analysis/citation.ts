/** The chunk of a record that something was read from. */
export interface Citation {
  writer: string;
  stream: string;
  seq: number;
  sha256: string;
  /** False from its writer's first break on. */
  verified: boolean;
}
