export interface Check {
  group: 'engine' | 'kernel' | 'vms' | 'build' | 'caches' | 'evidence';
  name: string;
  /** Only `fail` means that ranges will not run. */
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  /** A shell command that mends it. */
  fix?: string;
  /** What to do, where no command can. */
  advice?: string;
}
