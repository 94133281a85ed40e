import { spawn } from 'node:child_process';
import type { Command } from '@commander-js/extra-typings';
import { identify } from '../../../core/analysis/identify.ts';
import { print, printable, progress } from '../../output/print.ts';
import { requireBuiltStudio } from '../../server/pages.ts';
import { hasDisplay, runDesktopApp } from '../../shell/desktop-launcher.ts';

const OPENERS: Record<string, string> = { darwin: 'open', win32: 'explorer.exe' };

function openBrowser(url: string): void {
  spawn(OPENERS[process.platform] ?? 'xdg-open', [url], { stdio: 'ignore', detached: true })
    .on('error', () => progress('No browser could be started: open that address yourself.'))
    .unref();
}

export function register(program: Command): void {
  program
    .command('open')
    .description('open the studio: as a desktop app, or else in the browser')
    .argument('[path]', 'a range or a record to open')
    .action(async (path) => {
      requireBuiltStudio();
      const initialPath = path && (await identify(path)).path;
      const outcome = await runDesktopApp({ path: initialPath, report: progress });
      if ('exitCode' in outcome) {
        process.exitCode = outcome.exitCode;
        return;
      }
      const { code, message, hint } = outcome.obstacle;
      progress(printable(`notice [${code}]: ${message}\nhint: ${hint}`));
      progress('Serving the studio to the browser instead. Ctrl-C ends it.');
      const { serveStudio } = await import('../../server/serve-studio.ts');
      const { url, launchUrl } = await serveStudio({ initialPath });
      print(`Range Studio is at ${url}`);
      if (hasDisplay()) openBrowser(launchUrl);
    });
}
