import { isAbsolute, relative } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { toFailure } from '../../../core/base/errors.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { type Diagnostic, hasErrors } from '../../../core/model/definition/diagnostics.ts';
import { type FileReport, inspectRange } from '../../../core/storage/range/load.ts';
import { print, printable, printJson } from '../../output/print.ts';

/** A file that cannot be read is one more invalid file, so that the others are still reported. */
async function reportsFor(path: string): Promise<FileReport[]> {
  try {
    const { reports, loaded } = await inspectRange(path);
    if (loaded?.studio.path) {
      const { pathWarnings } = await import('../../../core/storage/range/path-report.ts');
      const report = reports.find(({ file }) => file === loaded.inStudioFile([]).file);
      report?.issues.push(...(await pathWarnings(loaded)));
    }
    const shown = (file: string): string => (isAbsolute(path) ? file : relative('.', file));
    return reports.map((report) => ({ ...report, file: shown(report.file) }));
  } catch (error) {
    const { code, message, hint, details } = toFailure(error);
    if (code === 'internal-error') throw error;
    const place = { path: '(root)', loc: [], line: 1, col: 1, offset: 0, length: 0 };
    const issue: Diagnostic = { code, severity: 'error', ...place, message, hint };
    return [{ file: details?.file ?? path, issues: [issue], semanticChecked: false }];
  }
}

function reportText({ file, issues, semanticChecked }: FileReport): string {
  const counts = (['error', 'warning'] as const).flatMap((severity) => {
    const count = issues.filter((issue) => issue.severity === severity).length;
    return count === 0 ? [] : formatCount(count, severity);
  });
  const lines = issues.map(({ line, col, path, severity, message, hint, code }) => {
    const text = severity === 'warning' ? `warning: ${message}` : message;
    return `  ${`${line}:${col}`.padStart(6)}  ${path}  ${text} (${hint}) [${code}]`;
  });
  if (!semanticChecked) lines.push('  Cross-references are checked once these errors are fixed.');
  const heading = `${hasErrors(issues) ? '✗' : '✓'} ${file}  ${counts.join(', ')}`;
  return [heading.trimEnd(), ...lines].join('\n');
}

function reportJson({ file, issues, semanticChecked }: FileReport): object {
  return {
    path: file,
    valid: !hasErrors(issues),
    semantic_checked: semanticChecked,
    issues: issues.map(({ offset, length, suggestion, ...issue }) => issue),
  };
}

export function register(program: Command): void {
  program
    .command('validate')
    .description('check range definitions, and the challenges and collectors beside them')
    .argument('[paths...]', 'range folders or definition files', ['.'])
    .option('--json', 'print a JSON array with one report for each file')
    .action(async (paths, { json }) => {
      const reports: FileReport[] = [];
      for (const path of paths) reports.push(...(await reportsFor(path)));
      if (json) printJson(reports.map(reportJson));
      else print(printable(reports.map(reportText).join('\n')));
      if (reports.some(({ issues }) => hasErrors(issues))) process.exitCode = 1;
    });
}
