import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { identify } from '../../../core/analysis/identify.ts';
import { print } from '../../output/print.ts';
import { serveStudio } from '../../server/serve-studio.ts';

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a whole number from 0 to 65535.');
}

export function register(program: Command): void {
  program
    .command('serve')
    .description('serve the studio to a browser on this machine')
    .argument('[path]', 'a range or a record to open')
    .option('--port <port>', 'the port on 127.0.0.1 (default: a free one)', parsePort)
    .option('--json', 'print one line of JSON, with the url')
    .action(async (path, { port, json }) => {
      const initialPath = path && (await identify(path)).path;
      const { url } = await serveStudio({ port, initialPath });
      print(json ? JSON.stringify({ url }) : `Range Studio is at ${url}`);
    });
}
