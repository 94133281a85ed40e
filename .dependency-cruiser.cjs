/** Imports point one way, types included: renderer and main to app, app to core, and down core. */
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const ours = '^(core|app|main|preload|renderer|verifier)/';

/** Each imports only from those before it. */
const LAYERS = [
  'base',
  'model',
  'format',
  'verify',
  'storage',
  'analysis',
  'runtime',
  'challenge',
  'build',
  'engagement',
  'distribution',
  'run',
  'eval',
];
const anyOf = (layers) => `^core/(${layers.join('|')})/`;

module.exports = {
  forbidden: [
    ...LAYERS.map((layer, index) =>
      forbid(
        `${layer}-imports-only-earlier-layers`,
        { path: anyOf([layer]) },
        { path: ours, pathNot: anyOf(LAYERS.slice(0, index + 1)) },
      ),
    ),
    forbid('core-has-only-these-layers', { path: '^core/', pathNot: anyOf(LAYERS) }, {}),
    forbid('no-circle-of-files', {}, { circular: true }),
    { ...forbid('no-circle-of-folders', {}, { circular: true }), scope: 'folder' },
    forbid(
      'only-runtime-docker-knows-docker',
      { pathNot: '^core/runtime/docker/' },
      { path: 'node_modules/(@types/)?(dockerode|docker-modem)/' },
    ),
    forbid(
      'pure-layers-need-no-node',
      { path: anyOf(['model', 'format', 'verify']) },
      { dependencyTypes: ['core'] },
    ),
    forbid(
      'core-has-no-front-end',
      { path: '^core/' },
      { path: 'node_modules/(electron|react|commander|@commander-js|@orpc)' },
    ),
    forbid(
      'app-knows-no-window',
      { path: '^app/' },
      { path: '^(main|preload|renderer)/|node_modules/(electron|react)/' },
    ),
    forbid('main-leaves-the-renderer-alone', { path: '^main/' }, { path: '^renderer/' }),
    // Packaged, the app cannot be started as Node, so a fork would open a second window.
    forbid(
      'main-forks-no-node',
      { path: '^main/main' },
      { path: '^app/runs/detached', reachable: true },
    ),
    forbid('preload-only-hands-over', { path: '^preload/' }, { path: '^(core|main|renderer)/' }),
    forbid('the-page-needs-only-core', { path: '^verifier/' }, { path: '^(app|main|renderer)/' }),
    forbid('renderer-leaves-main-alone', { path: '^renderer/' }, { path: '^main/' }),
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.tsx?$|/testing/|/fixtures/' },
  },
};
