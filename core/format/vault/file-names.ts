export const ROOT_FILE = 'root.json';
export const BUNDLE_FILE = 'root.bundle.json';
export const KEY_FILE = 'cosign.pub';

export function provenanceKey(image: string): string {
  return `provenance/${image}.provenance.json`;
}
