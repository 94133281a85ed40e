export interface Check {
  group: 'engine' | 'kernel' | 'vms' | 'cluster' | 'build' | 'caches' | 'evidence';
  name: string;
  /** Only `fail` means that ranges will not run. */
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  /** A shell command that mends it. */
  fix?: string;
  /** What to do, where no command can. */
  advice?: string;
}

type Outcome = (detail: string, remedy?: Pick<Check, 'fix' | 'advice'>) => Check;

/** The ways in which one check can come out. */
export function check(group: Check['group'], name: string): Record<Check['status'], Outcome> {
  const as =
    (status: Check['status']): Outcome =>
    (detail, remedy) => ({ group, name, status, detail, ...remedy });
  return { ok: as('ok'), warn: as('warn'), fail: as('fail') };
}
