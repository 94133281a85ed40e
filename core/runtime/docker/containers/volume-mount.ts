import type Docker from 'dockerode';

export function volumeMount(
  Source: string,
  Target: string,
  fillsFromImage: boolean,
): Docker.MountSettings {
  const VolumeOptions = { NoCopy: !fillsFromImage };
  return { Type: 'volume', Source, Target, VolumeOptions } as Docker.MountSettings;
}
