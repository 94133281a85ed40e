import { StudioError } from '../../../base/errors.ts';
import { feed, quote } from '../../../base/shell-text.ts';
import { unlessAborted } from '../../../base/waiting.ts';
import type { CatalogImage } from '../../images/catalog.ts';
import type { ImageConfig } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper, startHelper } from '../helpers/helper-container.ts';
import { commit } from './commit.ts';

export type Derivation = Pick<CatalogImage, 'name' | 'tag' | 'packages' | 'setup'> &
  Partial<Pick<CatalogImage, 'keep' | 'command' | 'stopSignal'>>;

const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'no_proxy'];

function installScript({ packages, keep = [], setup }: Derivation): string {
  const proxies = PROXY_VARIABLES.flatMap((name) => {
    const value = process.env[name] ?? process.env[name.toUpperCase()];
    return value ? [`export ${name}=${quote(value)}`] : [];
  });
  // Nobody reads the translations, and a failed install is thrown away, so it need not be synced.
  const options = [
    'Acquire::Languages=none',
    'Acquire::Retries=3',
    'Dpkg::Use-Pty=0',
    'Dpkg::Options::=--force-unsafe-io',
    ...keep.map((pattern) => `Dpkg::Options::=--path-include=${pattern}`),
  ];
  const apt = `apt-get -q ${options.map((option) => `-o ${quote(option)}`).join(' ')}`;
  // A list that could not be fetched is only a warning to apt, and then its packages are unknown.
  const install = `
printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
${apt} update -o APT::Update::Error-Mode=any || ${apt} update
${apt} install -y --no-install-recommends ${packages.map(quote).join(' ')}
apt-get clean
rm -rf /var/lib/apt/lists/* /usr/sbin/policy-rc.d`;
  const preamble = ['set -e', 'export DEBIAN_FRONTEND=noninteractive', ...proxies];
  const asFile = `${feed([setup], 'cat >/tmp/setup')}; chmod +x /tmp/setup; /tmp/setup; rm /tmp/setup`;
  const script = setup.startsWith('#!') ? asFile : setup;
  // The braces make the shell read it all first, so that no step can swallow the rest from stdin.
  return [
    '{',
    ...preamble,
    packages.length > 0 ? install : '',
    script,
    '} </dev/null; exit\n',
  ].join('\n');
}

/** Makes an image by installing Debian packages on a base and running a set-up script. */
export async function deriveImage(
  engine: RunEngine,
  reporter: Reporter,
  base: string,
  image: Derivation,
): Promise<void> {
  const { docker, isPrivate } = engine;
  const baseConfig: ImageConfig = (await docker.getImage(base).inspect()).Config;
  const container = await createHelper(engine, {
    role: 'image-build',
    image: base,
    argv: ['/bin/sh'],
    // A private engine has no bridge. This container is no guest: it runs only the package manager.
    network: image.packages.length === 0 ? undefined : isPrivate ? 'host' : 'bridge',
  });
  try {
    let tail = '';
    const helper = await startHelper(container, (_, bytes) => {
      tail = (tail + bytes.toString()).slice(-2000);
      reporter.emit({ type: 'log', source: 'image', name: image.name, text: bytes.toString() });
    });
    helper.stdin.write(installScript(image));
    await unlessAborted(helper.ended, reporter.signal);
    const { StatusCode } = await container.wait();
    if (StatusCode !== 0) {
      throw new StudioError(
        'image-build-failed',
        `Building the image "${image.name}" failed (exit status ${StatusCode}).`,
        'Read the log. If a package failed, check its name and that this machine can fetch Debian packages.',
        { details: { log_tail: tail } },
      );
    }
    await commit(container, image.tag, {
      ...baseConfig,
      Cmd: image.command ?? baseConfig?.Cmd ?? ['/bin/sh'],
      StopSignal: image.stopSignal ?? baseConfig?.StopSignal,
    });
  } finally {
    await container.remove({ force: true, v: true });
  }
}
