import { execFileSync } from 'node:child_process';

/** The lines that the `docker` command prints, run against the engine at an address. */
export function dockerCommand(address: string, ...args: string[]): string[] {
  const output = execFileSync('docker', ['--host', address, ...args], { encoding: 'utf8' });
  return output.split('\n').filter(Boolean);
}
