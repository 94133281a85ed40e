import { expect, test } from 'vitest';
import { jobFor, jobName, parseToleration } from './job-spec.ts';

const order = {
  runId: 'lab-20270101-000000-abcd',
  image: 'registry.example/pods@sha256:00',
  architecture: 'arm64',
  cpus: 5,
  memoryMb: 2048,
  hasUplink: false,
  lifetimeSeconds: 99.5,
  settings: { node_selector: { pool: 'ranges' }, pull_secret: 'login' },
};

test('a Job asks for what its plan declares, is tried once, and is given no token', () => {
  const { spec } = jobFor(order, 'client', []);
  expect(spec).toMatchObject({ backoffLimit: 0, activeDeadlineSeconds: 100 });
  expect(spec.template.spec).toMatchObject({
    automountServiceAccountToken: false,
    nodeSelector: { pool: 'ranges', 'kubernetes.io/arch': 'arm64' },
    imagePullSecrets: [{ name: 'login' }],
    containers: [
      {
        env: [],
        resources: {
          requests: { memory: '2816Mi', cpu: '600m' },
          limits: { memory: '2816Mi', cpu: '7' },
        },
      },
    ],
  });
});

test('a pod with a way out is told the public addresses of the API, to close them', () => {
  const { spec } = jobFor({ ...order, hasUplink: true }, 'client', ['192.0.2.1', '192.0.2.2']);
  expect(spec.template.spec.containers[0].env).toContainEqual({
    name: 'API_ADDRESSES',
    value: '192.0.2.1 192.0.2.2',
  });
});

test('every run has a Job name of its own, which is short enough for a pod', () => {
  const ids = ['Lab_1', 'lab-1', '_', `${'a'.repeat(200)}1`, `${'a'.repeat(200)}2`];
  const names = ids.map(jobName);
  expect(new Set(names).size).toBe(ids.length);
  for (const name of names) expect(name).toMatch(/^[a-z][a-z0-9-]{0,55}[a-z0-9]$/);
});

test('a toleration is written as its taint is', () => {
  expect(['ranges', 'a/b=true:NoSchedule'].map(parseToleration)).toEqual([
    { key: 'ranges', operator: 'Exists' },
    { key: 'a/b', operator: 'Equal', value: 'true', effect: 'NoSchedule' },
  ]);
  for (const wrong of ['a=b:Never', 'a/b/c', 'a=!'])
    expect(() => parseToleration(wrong)).toThrow('not a toleration');
});
