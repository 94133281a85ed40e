/** A rendered bundle's `bundle.json`. */

export interface BundleManifest {
  format_version: 1;
  /** The SHA-256 of every other file. */
  files: Record<string, string>;
}
