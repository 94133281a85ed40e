import { readViewState, writeViewState } from './view-state.ts';

export type CopyKind = 'dropped' | 'unpacked';

/** Folders that go when the studio ends, with whatever was saved in them. */
const folders: Record<CopyKind, string[]> = readViewState('copies') ?? {
  dropped: [],
  unpacked: [],
};

export function noteCopy(kind: CopyKind, folder: string): void {
  if (!folders[kind].includes(folder)) folders[kind].push(folder);
  writeViewState('copies', folders);
}

export function copyKindOf(path: string | undefined): CopyKind | undefined {
  return (['dropped', 'unpacked'] as const).find((kind) =>
    folders[kind].some((folder) => path?.startsWith(folder)),
  );
}

/** The path as whoever dropped it knows it. */
export function withoutCopyFolder(path: string): string {
  const folder = folders.dropped.find((one) => path.startsWith(one));
  return folder ? path.slice(folder.length + 1) : path;
}
