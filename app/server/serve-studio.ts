import { toFailure } from '../../core/base/errors.ts';
import { ownedRuns, stopOwnedRuns, sweepInBackground } from '../../core/run/launch/owned-runs.ts';
import { printable, progress } from '../output/print.ts';
import { requireBuiltStudio } from './pages.ts';
import { type StudioServer, startServer } from './server.ts';

async function shutDown(server: StudioServer): Promise<void> {
  try {
    if (ownedRuns().length > 0) progress('Stopping the ranges started here and sealing records…');
    await stopOwnedRuns();
  } finally {
    await server.close();
  }
}

/** Serves until the process is told to end, then seals what it started and exits. */
export async function serveStudio(options: {
  port?: number;
  initialPath?: string;
}): Promise<StudioServer> {
  requireBuiltStudio();
  const server = await startServer(options);
  sweepInBackground();
  let ending = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    // npm repeats a Ctrl-C to its child, so a second signal must not cut the sealing short.
    process.on(signal, () => {
      if (ending) return;
      ending = true;
      shutDown(server).then(
        () => process.exit(0),
        (error: unknown) => {
          const { code, message, hint } = toFailure(error);
          progress(printable(`error [${code}]: ${message}\nhint: ${hint}`));
          process.exit(1);
        },
      );
    });
  }
  return server;
}
