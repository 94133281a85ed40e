import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { machineNameFile, stateFolder } from './state-paths.ts';

/**
 * What this machine's containers and images are labelled by: the host name that it had when first
 * asked. macOS changes the real one with the network, which would orphan them all.
 */
export function machineName(): string {
  const path = machineNameFile();
  try {
    return readFileSync(path, 'utf8').trim() || hostname();
  } catch {
    try {
      mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
      writeFileSync(path, `${hostname()}\n`, { flag: 'wx' });
    } catch {
      // Another process was first with the same name, or nothing can be kept here.
    }
    return hostname();
  }
}
