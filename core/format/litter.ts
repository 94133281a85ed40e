const LITTER =
  /^(?:\.tmp-.*|\._.*|\.DS_Store|__MACOSX|\.Spotlight-V100|\.Trashes|\.fseventsd|\.directory|Thumbs\.db|desktop\.ini|.*:Zone\.Identifier)$/s;

/** A name that a file manager, an archiver or an interrupted write leaves behind. */
export function isLitter(name: string): boolean {
  return LITTER.test(name);
}
