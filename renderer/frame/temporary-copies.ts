/** Folders that go when the studio ends, with whatever was saved in them. */
const folders = { dropped: [] as string[], unpacked: [] as string[] };

export type CopyKind = keyof typeof folders;

export function noteCopy(kind: CopyKind, folder: string): void {
  if (!folders[kind].includes(folder)) folders[kind].push(folder);
}

export function copyKindOf(path: string | undefined): CopyKind | undefined {
  return (['dropped', 'unpacked'] as const).find((kind) =>
    folders[kind].some((folder) => path?.startsWith(folder)),
  );
}
