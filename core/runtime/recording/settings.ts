import { setting } from '../../base/settings.ts';

const MEBIBYTE = 2 ** 20;

export interface RecordingSettings {
  chunkBytes: number;
  segmentCapBytes: number;
  maxRestarts: number;
  castCapBytes: number;
  execWitness: boolean;
  /** By collector: the longest that its log may stay quiet. */
  quietSeconds: Map<string, number>;
}

/** A setting that cannot be read is reported and left at its default: it must not stop a run. */
export function recordingSettings(onTrouble: (message: string) => void): RecordingSettings {
  function number(name: string, fallback: number, least: number, most: number): number {
    const text = setting(name) ?? (name.startsWith('CAPTURE_') ? process.env[name] : undefined);
    if (!text) return fallback;
    if (Number(text) >= least && Number(text) <= most) return Number(text);
    onTrouble(`${name} is "${text}", not a number from ${least} to ${most}. Using ${fallback}.`);
    return fallback;
  }
  const quietSeconds = new Map<string, number>();
  for (const pair of setting('TELEMETRY_QUIET_S')?.split(',') ?? []) {
    const [name = '', seconds] = pair.trim().split('=');
    if (Number(seconds) > 0 && Number(seconds) < 1e9) quietSeconds.set(name, Number(seconds));
    else onTrouble(`TELEMETRY_QUIET_S has "${pair}", not COLLECTOR=SECONDS. Ignoring it.`);
  }
  return {
    chunkBytes: number('CAPTURE_CHUNK_MB', 10, 0.01, 128) * MEBIBYTE,
    segmentCapBytes: number('CAPTURE_CAP_MB', 2048, 0.01, 2 ** 30) * MEBIBYTE,
    maxRestarts: number('CAPTURE_MAX_RESTARTS', 5, 0, 1000),
    castCapBytes: number('CAST_STORE_CAP_MB', 50, 0.001, 2 ** 20) * MEBIBYTE,
    execWitness: setting('EXEC_WITNESS') !== '0',
    quietSeconds,
  };
}
