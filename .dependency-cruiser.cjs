/** Imports point one way: renderer and main to app, and app to core. */
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const ours = '^(core|app|main|preload|renderer)/';
const atRunTime = { dependencyTypesNot: ['type-only'] };

module.exports = {
  forbidden: [
    forbid('core-stands-alone', { path: '^core/' }, { path: ours, pathNot: '^core/' }),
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
    forbid('renderer-leaves-main-alone', { path: '^renderer/' }, { path: '^main/' }),
    forbid('no-cycle', {}, { circular: true, viaOnly: atRunTime }),
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.tsx?$|/testing/' },
  },
};
