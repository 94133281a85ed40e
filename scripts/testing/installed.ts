/** The npm package as a user has it: outside the checkout, on the machine's own Node. */
import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';

/** Ours, less what `npm test` and this checkout added. That includes Node 24. */
export function userEnvironment(): NodeJS.ProcessEnv {
  const isOurs = (name: string): boolean =>
    /^(npm_(package|lifecycle|config_local_prefix)|ELECTRON_|RANGE_STUDIO_DIST$|NODE_)/.test(
      name,
    ) && name !== 'NODE_EXTRA_CA_CERTS';
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurs(name)));
  const folders = (env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'));
  return { ...env, PATH: folders.join(delimiter) };
}

/** Runs a command as that user, and returns what it printed. Rejects if it fails. */
export async function asUser(cwd: string, program: string, ...args: string[]): Promise<string> {
  const options = { cwd, env: userEnvironment(), maxBuffer: 2 ** 26 };
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout: string };
    throw new Error(`${message}\n${stdout}`);
  }
}
