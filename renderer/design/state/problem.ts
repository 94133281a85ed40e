import type { Diagnostic } from '../../../core/model/definition/diagnostics.ts';
import type { FileRole } from '../../../core/model/edit/operation.ts';

export type Problem = Diagnostic & ({ role: FileRole } | { role: 'script'; file: string });
